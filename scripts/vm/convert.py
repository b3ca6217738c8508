# SPDX-License-Identifier: GPL-2.0
"""Building other people's modules, as they are and with the line that moves them to kws.

The build happens on a copy, in build/<kernel>/<stock or converted>/.
"""

import dataclasses
import functools
import re
import shutil
from pathlib import Path
from typing import Optional, Sequence

from scripts.vm import build, host, kernels, userland
from scripts.vm.kernels import Kernel

PRODUCTS = (".git", "*.o", "*.ko", ".*.cmd", "*.mod", "*.mod.c", "Module.symvers", "modules.order")
# What Kbuild can take in a name.
PLAIN = re.compile(r"[\w+-]+")


@dataclasses.dataclass(frozen=True)
class Module:
    directory: Path
    # One module of that directory, or all that its Kbuild lists.
    name: Optional[str] = None
    unpin: bool = False
    # Converts it to kws's own calls, in place of the drop-in's line.
    patch: Optional[Path] = None
    # Its source has those calls already.
    client: bool = False


class BuildFailure(host.Failure):
    def __init__(self, module: Module, converted: bool, log: str):
        causes = re.findall(r"(?m)^.*(?:error: |ERROR: |\*\*\* (?!\[)).*$", log)
        self.cause: str = causes[0].strip() if causes else "Kbuild made no module"
        super().__init__(f"{module.name or module.directory} does not build "
                         f"{'with' if converted else 'even without'} kws: {self.cause}")


def in_source(kernel: Kernel, path: str, unpin: bool = False) -> Module:
    """A directory of the kernel's source, or a module in one: drivers/md/dm-crypt."""
    return at(kernels.source_of(kernel) / path, unpin)


def split(kernel: Kernel, path: str) -> Module:
    """A module of the kernel's source, with the patch that splits its requests."""
    module = in_source(kernel, path)
    return dataclasses.replace(module, patch=host.CHECKOUT / f"samples/split/{module.name}.patch")


def at(path: Path, unpin: bool = False) -> Module:
    if path.is_dir():
        return Module(path.resolve(), None, unpin)
    return Module(path.parent.resolve(), re.sub(r"\.(c|ko)$", "", path.name), unpin)


def _prefix(kernel: Kernel) -> Path:
    """What make install would put under its prefix. kws has been built for the kernel."""
    tree = host.CHECKOUT / "build" / kernel.name
    links = {"share/kws": host.CHECKOUT / "packaging",
             "include/kws-kernel/kws": tree / "kmod/include/kws",
             "include/kws-kernel/linux": tree / "uapi/linux",
             f"lib/kws/{kernel.release}/Module.symvers": tree / "Module.symvers"}
    for name, target in links.items():
        link = tree / "usr" / name
        if not link.is_symlink():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
    return tree / "usr"


def _kbuild(kernel: Kernel, module: Module, converted: bool) -> str:
    given = [path for path in (module.directory / "Kbuild", module.directory / "Makefile")
             if path.is_file()]
    if not given and not module.name:
        raise host.Failure(f"{module.directory} has neither a Kbuild nor a Makefile")
    lines = [given[0].read_text(errors="surrogateescape")] if given else []
    if module.name:
        lines += ["obj-y :=", f"obj-m := {module.name}.o"]
    if module.directory.is_relative_to(source := kernels.source_of(kernel)):
        # For headers that it names by their place in the tree, from one to three levels down.
        # Not include/ itself: -idirafter would move the kernel's own -I to the end.
        places = [module.directory, *(source / path for path in
                                      ("drivers", "include/trace", "include/trace/events"))]
        lines += [f"subdir-ccflags-y += -idirafter {place}" for place in places]
    if converted:
        lines += ["KWS_WQ_UNPIN := 1"] * module.unpin
        lines.append(f"include {_prefix(kernel)}/share/kws/"
                     f"{'client' if module.patch or module.client else 'workqueue'}.mk")
    return "\n".join(lines) + "\n"


def tree(kernel: Kernel, module: Module, converted: bool) -> Path:
    name = module.name or module.directory.name
    # Packages give their files old dates, so Kbuild would not notice a new kernel or compiler.
    digest = kernels.digest(kernels.source_of(kernel), (
        str(module.directory), module.patch.read_bytes() if module.patch else b"",
        (kernel.headers / ".config").read_text(), kernel.release))
    return (host.CHECKOUT / "build" / kernel.name / ("converted" if converted else "stock") /
            f"{name if PLAIN.fullmatch(name) else 'module'}-{digest}")


def _copy(module: Module, copy: Path, converted: bool) -> None:
    if module.directory.is_relative_to(host.cache()):
        if (copy / "Kbuild").exists():
            return
    else:
        # The user may have changed or removed any file.
        shutil.rmtree(copy, ignore_errors=True)
    products = shutil.ignore_patterns(*PRODUCTS)

    def ignored(directory: str, names: list[str]) -> list[str]:
        return [name for name in names if name in products(directory, names) or
                Path(directory, name) == host.CHECKOUT / "build"]

    shutil.copytree(module.directory, copy, ignore=ignored, dirs_exist_ok=True,
                    ignore_dangling_symlinks=True)
    if converted and module.patch:
        host.need({"patch": "patch"})
        host.output(["patch", "--batch", "--fuzz=0", "-p1", "-d", copy, "-i", module.patch])


def make(kernel: Kernel, module: Module, converted: bool, flags: Sequence[str] = ()) -> list[Path]:
    """Returns the modules that the build made."""
    if module.name and not PLAIN.fullmatch(module.name):
        raise host.Failure(f"Kbuild cannot make a module called {module.name!r}")
    copy = tree(kernel, module, converted)
    kbuild = _kbuild(kernel, module, converted)
    _copy(module, copy, converted)
    (copy / "Kbuild").write_text(kbuild, errors="surrogateescape")
    try:
        host.step(f"building {module.name or module.directory.name}, "
                  f"{'with kws' if converted else 'stock'}",
                  ["make", host.JOBS, "-C", kernel.headers, f"M={copy}", *build.flags(kernel),
                   *flags, "modules"], copy / "make.log")
        made = sorted(copy.rglob("*.ko"))
    except host.Failure:
        made = []
    if not made:
        log = (copy / "make.log").read_text(errors="replace")
        raise BuildFailure(module, converted, log.replace(f"{copy}/", ""))
    return made


def depends(path: Path) -> list[str]:
    listing = host.output(["modinfo", "--field=depends", path]).strip()
    return [name.replace("-", "_") for name in listing.split(",") if name]


@functools.cache
def _converted(kernel: Kernel, module: Module) -> Path:
    """Only once: another guest may be copying the result."""
    return make(kernel, module, True, build.LEAN)[0]


def files(kernel: Kernel, module: Module, more: Sequence[str] = ()) -> dict[str, Path]:
    """For a guest: one of the kernel's modules, converted, beside the kernel's own build of it.

    What it needs, and the further modules named, are loaded at boot if the kernel has them.
    """
    made = _converted(kernel, module)
    stock = userland.kernel_modules(kernel, [made.stem])
    others = [name for name in [*depends(made), *more] if userland.has_module(kernel, name)]
    return {f"kws/{'split' if module.patch else 'converted'}/{made.name}": made,
            f"kws/stock/{made.name}": [*stock.values()][-1],
            **userland.kernel_modules(kernel, others, f"modules/{made.stem.replace('-', '_')}")}
