# SPDX-License-Identifier: GPL-2.0
"""The kernels that guests boot, and the source that the test harnesses come from."""

import dataclasses
import hashlib
import os
import platform
import re
import shutil
from pathlib import Path
from typing import Optional

from scripts.vm import debian, host

SERIES = "6.12"
CONFIGS = Path(__file__).resolve().parent / "configs"


@dataclasses.dataclass(frozen=True)
class Kernel:
    name: str
    image: Path
    headers: Path
    # The directory whose lib/modules holds the kernel's own modules, if it has any.
    root: Optional[Path] = None
    # Kbuild's ARCH.
    arch: str = "x86_64"
    # For every make of modules for it.
    flags: tuple[str, ...] = ()
    # From a file in configs/.
    built_here: bool = False

    @property
    def cross(self) -> str:
        return "aarch64-linux-gnu-" if self.arch == "arm64" else ""

    @property
    def release(self) -> str:
        define = (self.headers / "include/generated/utsrelease.h").read_text()
        return define.split('"')[1]


class NotOffered(host.Failure):
    """apt has no such kernel."""


def digest(tree: Path, settings: object = None, compiler: str = "gcc") -> str:
    """Names a build from a kernel's source, so that another version or compiler gets its own."""
    inputs = (str(tree), (tree / "Makefile").read_text(), settings,
              host.output([compiler, "--version"]))
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:8]


def _unpack_stock(series: str, arch: str, root: Path) -> None:
    archive = debian.Archive(arch="" if arch == "amd64" else arch)
    meta = archive.find([f"linux-image-{series}-{arch}", f"linux-image-{arch}"],
                        series.removesuffix("-rt"))
    if not meta:
        raise NotOffered(f"apt offers no Debian {series} kernel for {arch} here")
    image = archive.dependencies(meta, "linux-image-")[0]
    headers = image.replace("linux-image-", "linux-headers-")
    archive.unpack([image, headers, *archive.dependencies(headers, "linux-headers-")], root)
    # Kbuild's own programs run here, whatever the guest is.
    debian.Archive().unpack(archive.dependencies(headers, "linux-kbuild-"), root, keep=True)

    # The headers reach their common half by absolute paths.
    makefile = root / "usr/src" / headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    host.output(["depmod", "-b", root, image.removeprefix("linux-image-")])


def stock(series: str = SERIES, arch: str = "amd64") -> Kernel:
    """Debian's build of a series."""
    root = host.cached(f"stock-{series}" if arch == "amd64" else arch,
                       lambda root: _unpack_stock(series, arch, root))
    if arch == "arm64":
        host.need(host.ARM64_TOOLS)
    # Debian's headers give every module BTF.
    host.need({"pahole": "pahole"})
    image = next(root.glob("boot/vmlinuz-*"))
    release = image.name.removeprefix("vmlinuz-")
    return Kernel(root.name, image, root / f"usr/src/linux-headers-{release}", root,
                  arch.replace("amd64", "x86_64"))


def custom(image: Path, headers: Path) -> Kernel:
    if not image.is_file() or not os.access(image, os.R_OK):
        raise host.Failure(f"cannot read the kernel image {image}; "
                           "name one with KERNEL=<image> KDIR=<its headers>")
    if not (headers / "include/generated/utsrelease.h").is_file():
        raise host.Failure(f"{headers} holds no configured kernel headers; "
                           "name them with KERNEL=<image> KDIR=<its headers>")
    headers = headers.resolve()
    # An installed or unpacked kernel keeps its modules beside its /boot.
    root = image.resolve().parent.parent
    name = "custom-" + hashlib.sha256(bytes(headers)).hexdigest()[:8]
    return Kernel(name, image.resolve(), headers,
                  root if (root / "lib/modules").is_dir() else Path("/"))


def default() -> Kernel:
    """KERNEL and KDIR where given, else Debian's stock kernel, else a copy of the running one."""
    image, headers = os.environ.get("KERNEL"), os.environ.get("KDIR")
    if image and headers:
        return custom(Path(image), Path(headers))
    if image or headers:
        raise host.Failure("a guest needs both KERNEL=<image> and KDIR=<its headers>, or neither")
    release = platform.release()
    try:
        return stock()
    except NotOffered as failure:
        host.say(f"{failure}; the guest boots {release} instead")
    return custom(Path(f"/boot/vmlinuz-{release}"), Path(f"/lib/modules/{release}/build"))


def source() -> Path:
    """A kernel source tree: KSRC where given, else Debian's package."""
    if given := os.environ.get("KSRC"):
        if not Path(given, "tools/testing/kunit/kunit_parser.py").is_file():
            raise host.Failure(f"KSRC={given} is not a kernel source tree")
        return Path(given).resolve()
    try:
        return debian_source(SERIES)
    except NotOffered as failure:
        raise host.Failure(f"{failure}; unpack the source of Linux {SERIES} and name it with "
                           "KSRC=<directory>") from None


def ktap_helpers() -> Path:
    return source() / "tools/testing/selftests/kselftest/ktap_helpers.sh"


def debian_source(series: str, suite: str = "") -> Path:
    package, archive = f"linux-source-{series}", debian.Archive(suite)

    def fill(root: Path) -> None:
        if not suite and not archive.find([package], series):
            raise NotOffered(f"apt offers no {package} here")
        archive.unpack([package], root)
        host.step("extracting the kernel source",
                  ["tar", "-xf", root / f"usr/src/{package}.tar.xz", "-C", root],
                  root / "extract.log")
        shutil.rmtree(root / "usr")

    return host.cached(f"source-{series}", fill) / package


def _build(name: str, tree: Path, minutes: int, arch: str = "x86_64",
           image: str = "arch/x86/boot/bzImage") -> Kernel:
    """Build a kernel from its file in configs/, once."""
    config = CONFIGS / f"{name}.config"
    wanted = re.findall(r"^CONFIG_.*$", config.read_text(), re.MULTILINE)

    def fill(out: Path) -> None:
        host.need(host.KERNEL_TOOLS)
        make: list[host.Arg] = ["make", "-C", tree, f"O={out}", f"ARCH={arch}"]
        host.step(f"configuring the {name} kernel",
                  [*make, f"KCONFIG_ALLCONFIG={config}", "allnoconfig"], out / "config.log")
        if lost := set(wanted) - set((out / ".config").read_text().splitlines()):
            raise host.Failure(f"Kconfig dropped {', '.join(sorted(lost))}")
        host.step(f"building the {name} kernel (once; about {minutes} minutes on 2 cores)",
                  [*make, host.JOBS, Path(image).name, "modules"], out / "build.log")
        host.step("installing its modules",
                  [*make, f"INSTALL_MOD_PATH={out}/root", "modules_install"], out / "install.log")

    out = host.cached(f"{name}-{digest(tree, sorted(wanted))}", fill)
    return Kernel(name, out / image, out, out / "root", arch, built_here=True)


def small() -> Kernel:
    """With KUnit, which Debian's kernels lack, and with little else."""
    return _build("small", source(), 2)


def debug() -> Kernel:
    """With KUnit, KASAN, lockdep, kmemleak and fault injection."""
    return _build("debug", source(), 10)


def kcsan() -> Kernel:
    """With the data race detector, and without preempt notifiers."""
    return _build("kcsan", source(), 6)


def newest_source() -> Path:
    return debian_source("7.3", "trixie-backports")


def uml() -> Kernel:
    """The newest kernel, as a process."""
    return _build("uml", newest_source(), 5, "um", "linux")


def source_of(kernel: Kernel) -> Path:
    """The source from which the kernel's own modules are built again."""
    return newest_source() if kernel.arch == "um" else source()
