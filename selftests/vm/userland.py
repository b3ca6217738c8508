# SPDX-License-Identifier: GPL-2.0
"""What a guest borrows: busybox, other people's programs, and its kernel's own modules."""

from pathlib import Path
from typing import Sequence

import debian
import host
from kernels import Kernel

# The programs that results are checked against, and their Debian packages.
REFERENCES = {"sha256sum": "coreutils", "xxhsum": "xxhash", "rhash": "rhash",
              "fsverity": "fsverity", "zstd": "zstd", "jq": "jq"}


def _foreign() -> Path:
    root = host.cache() / "userland-arm64"
    with host.locked(root.name):
        if not (root / "ready").exists():
            archive = debian.Archive(arch="arm64")
            archive.unpack(archive.closure(["busybox-static", *REFERENCES.values()]), root)
            (root / "ready").touch()
    return root


def base(kernel: Kernel) -> dict[str, Path]:
    if kernel.arch != "arm64":
        return {"bin/busybox": Path(host.which("busybox") or "busybox")}
    root = _foreign()
    return {"bin/busybox": root / "bin/busybox", "lib": root / "lib", "usr/lib": root / "usr/lib"}


def references(kernel: Kernel) -> dict[str, Path]:
    if kernel.arch == "arm64":
        return {f"ref/{name}": _foreign() / "usr/bin" / name for name in REFERENCES}
    host.need(REFERENCES)
    return {f"ref/{name}": Path(host.which(name) or name) for name in REFERENCES}


def kernel_modules(kernel: Kernel, names: Sequence[str]) -> dict[str, Path]:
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
            host.output(["zstd", "-dfq", path, "-o", plain / name])
            path = plain / name
        files[f"modules/{number:02}-{name}.ko"] = path
    return files
