# SPDX-License-Identifier: GPL-2.0
"""make demo: race dm-crypt against itself on kws, hash a directory, and race workqueue."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from bench.report import parts, samples
from scripts.vm import clients, guest, host, kernels

SCRIPT = Path(__file__).with_name("demo.sh")
CPUS = 2
# The files are copied into the guest's memory.
MAX_BYTES = 1 << 30
MAX_FILES = 200_000


def _headers(kernel: kernels.Kernel) -> Path:
    """Debian keeps most headers in a common tree beside the configured one."""
    common = kernel.headers.parent.glob(kernel.headers.name.rsplit("-", 1)[0] + "-common")
    return next(common, kernel.headers) / "include"


def _list(directory: Path) -> list[Path]:
    """The regular files below a directory, without following links."""
    if not directory.is_dir():
        raise host.Failure(f"{directory} is not a directory")
    files, size = [], 0
    for parent, _, names in os.walk(directory, onerror=lambda e: host.say(f"leaving out: {e}")):
        for path in (Path(parent, name) for name in names):
            if path.is_symlink() or not path.is_file():
                continue
            if not os.access(path, os.R_OK):
                host.say(f"leaving out {path}, which cannot be read")
                continue
            files.append(path.relative_to(directory))
            size += path.stat().st_size
            if size > MAX_BYTES or len(files) > MAX_FILES:
                raise host.Failure(f"{directory} is too large for the guest's memory: the demo "
                                   f"takes {MAX_BYTES >> 20} MiB and {MAX_FILES} files at most")
    if not files:
        raise host.Failure(f"{directory} holds no file to hash")
    return sorted(files)


def _stage(directory: Path, files: list[Path], stage: Path) -> int:
    """Copy the files, and have this machine's sha256sum hash the copies. Returns their size."""
    for name in files:
        (stage / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(directory / name, stage / "files" / name)
    names = b"".join(b"./" + bytes(name) + b"\0" for name in files)
    (stage / "names").write_bytes(names)
    with open(stage / "expected", "wb") as expected:
        subprocess.run(["xargs", "-0", "sha256sum"], input=names, stdout=expected,
                       cwd=stage / "files", check=True)
    return sum((stage / "files" / name).stat().st_size for name in files)


def _report_dm_crypt(figures: samples.Figures) -> None:
    print("\nThe kernel's dm-crypt, unedited: as Debian builds it, and with one line more in its "
          f"Kbuild.\n\n{'requests a second':24}{'stock':>10}{'on kws':>10}{'speed':>8}")
    for load, builds in figures.items():
        if load.startswith("module: "):
            stock, converted = (1e9 / builds[name]["wall_ns"] for name in ("stock", "converted"))
            print(f"{load.partition(', ')[2]:24}{stock:10,.0f}{converted:10,.0f}"
                  f"{converted / stock:7.2f}x")


def main() -> None:
    given = os.environ.get("KWS_DEMO_DIR")
    directory = Path(given).expanduser() if given else _headers(kernels.default())
    names = _list(directory)
    kernel = kernels.default()
    files = parts.module_files(kernel) | clients.dm_crypt(kernel)

    with tempfile.TemporaryDirectory(prefix="kws-") as stage:
        size = _stage(directory, names, Path(stage))
        host.say(f"booting {guest.describe(kernel, CPUS)}")
        host.say(f"hashing {directory}: {len(names)} files, {size / 1e6:.1f} MB")
        outcome = guest.run(kernel, "demo", SCRIPT.read_text() + parts.script(5, "empty"),
                            {**files, "demo": Path(stage)}, seconds=600, cpus=CPUS)
    figures = samples.parse(outcome.check())
    _report_dm_crypt(figures)
    print("\n".join(line for line in outcome.output.splitlines()
                    if not line.startswith(("\t", "queue: "))))
    print("\nEmpty items beside the kernel's own facilities (medians of 5 interleaved rounds):")
    print(samples.table({load: got for load, got in figures.items() if load.startswith("empty")}))
