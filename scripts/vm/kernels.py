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


def _unpack_stock(series: str, arch: str, root: Path) -> bool:
    archive = debian.Archive(arch="" if arch == "amd64" else arch)
    meta = archive.find([f"linux-image-{series}-{arch}", f"linux-image-{arch}"],
                        series.removesuffix("-rt"))
    if not meta:
        return False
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
    (root / "ready").touch()
    return True


def stock(series: str = SERIES, arch: str = "amd64") -> Optional[Kernel]:
    """Debian's build of a series, or None where apt has none."""
    root = host.cache() / (f"stock-{series}" if arch == "amd64" else arch)
    with host.locked(root.name):
        if not (root / "ready").exists() and not _unpack_stock(series, arch, root):
            return None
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
    if kernel := stock():
        return kernel
    release = platform.release()
    host.say(f"apt offers no Debian {SERIES} kernel here; the guest boots {release} instead")
    return custom(Path(f"/boot/vmlinuz-{release}"), Path(f"/lib/modules/{release}/build"))


def source() -> Path:
    """A kernel source tree: KSRC where given, else Debian's package."""
    if given := os.environ.get("KSRC"):
        if not Path(given, "tools/testing/kunit/kunit_parser.py").is_file():
            raise host.Failure(f"KSRC={given} is not a kernel source tree")
        return Path(given).resolve()
    if not (host.cache() / f"source-{SERIES}/ready").exists() \
            and not debian.Archive().find([f"linux-source-{SERIES}"], SERIES):
        raise host.Failure(f"apt offers no linux-source-{SERIES} here; unpack the source of "
                           f"Linux {SERIES} and name it with KSRC=<directory>")
    return debian_source(SERIES)


def ktap_helpers() -> Path:
    return source() / "tools/testing/selftests/kselftest/ktap_helpers.sh"


def debian_source(series: str, suite: str = "") -> Path:
    root = host.cache() / f"source-{series}"
    package = f"linux-source-{series}"
    with host.locked(root.name):
        if not (root / "ready").exists():
            debian.Archive(suite).unpack([package], root)
            host.step("extracting the kernel source",
                      ["tar", "-xf", root / f"usr/src/{package}.tar.xz", "-C", root],
                      root / "extract.log")
            shutil.rmtree(root / "usr")
            (root / "ready").touch()
    return root / package


def _build(name: str, tree: Path, arch: str, image: str) -> Kernel:
    """Build a kernel from its file in configs/, once."""
    config = CONFIGS / f"{name}.config"
    wanted = re.findall(r"^CONFIG_.*$", config.read_text(), re.MULTILINE)
    digest = hashlib.sha256(repr((str(tree), sorted(wanted))).encode()).hexdigest()[:8]
    out = host.cache() / f"{name}-{digest}"
    with host.locked(out.name):
        if not (out / "ready").exists():
            host.need(host.KERNEL_TOOLS)
            make: list[host.Arg] = ["make", "-C", tree, f"O={out}", f"ARCH={arch}"]
            host.step(f"configuring the {name} kernel",
                      [*make, f"KCONFIG_ALLCONFIG={config}", "allnoconfig"], out / "config.log")
            if lost := set(wanted) - set((out / ".config").read_text().splitlines()):
                raise host.Failure(f"Kconfig dropped {', '.join(sorted(lost))}")
            host.step(f"building the {name} kernel (once; 10 to 20 minutes on 2 cores)",
                      [*make, host.JOBS, Path(image).name, "modules"], out / "build.log")
            host.step("installing its modules",
                      [*make, f"INSTALL_MOD_PATH={out}/root", "modules_install"],
                      out / "install.log")
            (out / "ready").touch()
    return Kernel(name, out / image, out, out / "root", arch, built_here=True)


def debug() -> Kernel:
    """With KUnit, KASAN, lockdep, kmemleak and fault injection."""
    return _build("debug", source(), "x86_64", "arch/x86/boot/bzImage")


def kcsan() -> Kernel:
    """With the data race detector, and without preempt notifiers."""
    return _build("kcsan", source(), "x86_64", "arch/x86/boot/bzImage")


def newest_source() -> Path:
    return debian_source("7.3", "trixie-backports")


def uml() -> Kernel:
    """The newest kernel, as a process."""
    return _build("uml", newest_source(), "um", "linux")
