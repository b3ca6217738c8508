# SPDX-License-Identifier: GPL-2.0
"""What a guest borrows: busybox, other people's programs, and its kernel's own modules."""

from pathlib import Path
from typing import Mapping, Sequence

from scripts.vm import debian, host
from scripts.vm.kernels import Kernel

# The programs that results are checked against, and their Debian packages.
REFERENCES = {"sha256sum": "coreutils", "xxhsum": "xxhash", "rhash": "rhash",
              "fsverity": "fsverity", "zstd": "zstd", "jq": "jq"}
TRACERS = {"perf": "linux-perf", "bpftrace": "bpftrace"}
STORAGE = {"dmsetup": "dmsetup", "fio": "fio", "mke2fs": "e2fsprogs", "e2fsck": "e2fsprogs"}
STORAGE_MODULES = ("dm-crypt", "aesni-intel", "xts", "ecb", "brd", "null_blk", "crc32c_generic",
                   "ext4")


def _foreign() -> Path:
    return debian.Archive(arch="arm64").cached(
        "userland-arm64", ["busybox-static", *REFERENCES.values()], whole=True)


def base(kernel: Kernel) -> dict[str, Path]:
    if kernel.arch != "arm64":
        return {"bin/busybox": Path(host.which("busybox") or "busybox")}
    root = _foreign()
    return {"bin/busybox": root / "bin/busybox", "lib": root / "lib", "usr/lib": root / "usr/lib"}


def references(kernel: Kernel) -> dict[str, Path]:
    if kernel.arch == "arm64":
        return {f"ref/{name}": _foreign() / "usr/bin" / name for name in REFERENCES}
    return programs(REFERENCES)


def programs(packages: Mapping[str, str]) -> dict[str, Path]:
    """Programs of this machine, by their Debian packages."""
    host.need(packages)
    return {f"ref/{name}": Path(host.which(name) or name) for name in packages}


def storage(kernel: Kernel) -> dict[str, Path]:
    """What it takes to use kws-crypt, dm-crypt and ext4 on RAM disks."""
    return programs(STORAGE) | kernel_modules(kernel, STORAGE_MODULES, "modules/storage")


def has_module(kernel: Kernel, name: str) -> bool:
    """As a file of its own."""
    listing = (kernel.root or Path("/")) / "lib/modules" / kernel.release / "modules.dep"
    return f"/{name}.ko".replace("-", "_") in listing.read_text().replace("-", "_")


def kernel_modules(kernel: Kernel, names: Sequence[str],
                   prefix: str = "modules/") -> dict[str, Path]:
    """Those that are not built in, with their dependencies, named in the order of loading."""
    if not kernel.root or not names:
        return {}
    plan = host.output(["modprobe", "--dirname", kernel.root, "--set-version", kernel.release,
                        "--config", "/dev/null", "--show-depends", "--all", *names])
    paths = dict.fromkeys(Path(line.removeprefix("insmod ").rstrip())
                          for line in plan.splitlines() if line.startswith("insmod "))
    plain = host.CHECKOUT / "build" / kernel.name / "modules"
    plain.mkdir(parents=True, exist_ok=True)
    files = {}
    for number, path in enumerate(paths):
        name = path.name.split(".")[0]
        if path.suffix != ".ko":
            # Another guest may be copying the last one.
            host.output(["zstd", "-dfq", path, "-o", plain / f"{name}.new"])
            path = (plain / f"{name}.new").replace(plain / name)
        files[f"{prefix}{number:02}-{name}.ko"] = path
    return files
