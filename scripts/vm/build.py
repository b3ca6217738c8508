# SPDX-License-Identifier: GPL-2.0
"""Building the checkout for a guest's kernel, in build/<kernel>/."""

from pathlib import Path
from typing import Sequence

from scripts.vm import host, userland
from scripts.vm.kernels import Kernel

SOURCES = ["Kbuild", "Makefile", "kmod", "uapi", "tools", "samples", "kunit", "selftests",
           "bench", "packaging"]
NAMES = ("Kbuild", "Makefile", "config", "settings")
SUFFIXES = (".c", ".cc", ".h", ".map", ".mk", ".sh")
GENERATED = (".mod.c", "probed.h", "ktap_helpers.sh")
# BTF and full debug information would double the time of a build. Line numbers remain.
NO_BTF = "CONFIG_DEBUG_INFO_BTF_MODULES="
LEAN = (NO_BTF, "KCFLAGS=-g1")
STRICT = (NO_BTF, "KCFLAGS=-g1 -Werror")


def _is_source(path: Path) -> bool:
    return (path.name in NAMES or path.suffix in SUFFIXES) and not path.name.endswith(GENERATED)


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


def flags(kernel: Kernel) -> list[str]:
    """For any make of modules for the kernel."""
    cross = [f"CROSS_COMPILE={kernel.cross}", f"CC={kernel.cross}gcc", "PKG_CONFIG=false"]
    return [f"ARCH={kernel.arch}", *kernel.flags, *cross * bool(kernel.cross)]


def borrowed(kernel: Kernel, more: Sequence[str] = ()) -> dict[str, Path]:
    """The kernel's own modules that a guest loads at boot: what kws_ops.ko needs, and more."""
    ops = host.CHECKOUT / "build" / kernel.name / "kws_ops.ko"
    needed = host.output(["modinfo", "--field=depends", ops]).strip().split(",")
    return userland.kernel_modules(kernel, [name for name in [*needed, *more] if name != "kws"])


def modules(kernel: Kernel, extra: Sequence[str] = ()) -> dict[str, Path]:
    """Build kws, the modules in the extra directories and the samples, as files for a guest."""
    tree = mirror(kernel.name)
    common = [f"KDIR={kernel.headers}", *STRICT, *flags(kernel)]
    make(f"building kws for Linux {kernel.release}", tree,
         [*common, "KWS_EXTRA=" + " ".join(f"{name}/" for name in extra)])
    make("building the samples out of tree", tree / "samples", common)
    built = [tree / "kwsctl", tree / "samples/kws_crc", *tree.glob("*.ko")]
    for name in ["samples", *extra]:
        built += (tree / name).glob("*.ko")
    return {f"kws/{path.name}": path for path in built} | borrowed(kernel)
