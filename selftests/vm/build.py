# SPDX-License-Identifier: GPL-2.0
"""Building the checkout for a guest's kernel, in build/<kernel>/."""

from pathlib import Path
from typing import Sequence

import host
from kernels import Kernel

SOURCES = ["Kbuild", "Makefile", "kmod", "uapi", "tools", "samples", "kunit", "selftests"]


def _is_source(path: Path) -> bool:
    return (path.name in ("Kbuild", "Makefile") or path.suffix in (".c", ".h", ".sh")) \
        and not path.name.endswith(".mod.c")


def mirror(name: str) -> Path:
    """A tree of links to the sources. Kbuild before 6.13 writes only beside its sources."""
    tree = host.CHECKOUT / "build" / name
    for link in list(tree.rglob("*")):
        if link.is_symlink() and not link.exists():
            link.unlink()
    for top in (host.CHECKOUT / source for source in SOURCES):
        for path in filter(_is_source, [top, *top.rglob("*")]):
            link = tree / path.relative_to(host.CHECKOUT)
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)
    return tree


def make(title: str, directory: Path, arguments: Sequence[host.Arg]) -> None:
    host.step(title, ["make", host.JOBS, "-C", directory, *arguments], directory / "make.log")


def modules(kernel: Kernel, extra: Sequence[str] = ()) -> dict[str, Path]:
    """Build kws, the modules in the extra directories and the samples, as files for a guest."""
    tree = mirror(kernel.name)
    common = [f"KDIR={kernel.headers}", f"ARCH={kernel.arch}", "KCFLAGS=-Werror"]
    make(f"building kws for Linux {kernel.release}", tree,
         [*common, "KWS_EXTRA=" + " ".join(f"{name}/" for name in extra)])
    make("building the samples out of tree", tree / "samples", common)
    built = [tree / "kwsctl", *tree.glob("*.ko")]
    for name in ["samples", *extra]:
        built += (tree / name).glob("*.ko")
    return {f"kws/{path.name}": path for path in built}
