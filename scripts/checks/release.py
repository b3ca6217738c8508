# SPDX-License-Identifier: GPL-2.0
"""What a user of the last release has, taken from git history, to run on today's modules."""

import functools
from pathlib import Path

from scripts.checks import kselftest
from scripts.vm import build, host, kernels
from scripts.vm.kernels import Kernel

COMMIT = "623f5be"


def _checkout(tree: Path) -> None:
    archive = tree.with_suffix(".tar")
    try:
        host.output(["git", "archive", f"--output={archive}", COMMIT], host.CHECKOUT)
    except host.Failure as failure:
        raise host.Failure(f"the release test needs a clone with commit {COMMIT} in its history "
                           f"(git fetch --unshallow): {failure}") from None
    tree.mkdir(exist_ok=True)
    host.output(["tar", "-xf", archive, "-C", tree])
    archive.unlink()


@functools.cache
def files(kernel: Kernel) -> dict[str, Path]:
    """In the place of today's, for today's tests: its programs, and its samples rebuilt."""
    ours = kselftest.files(kernel)
    today = host.CHECKOUT / "build" / kernel.name
    # Its Makefiles would not notice a new compiler or kernel.
    tree = today.with_name(f"release-{COMMIT}-{kernels.digest(kernel.headers, kernel.release)}")
    with host.locked("release"):
        _checkout(tree)
        build.make(f"building the programs of {COMMIT}", tree, ["tools"])
        build.make(f"building the samples of {COMMIT}", tree / "samples", ["kws_crc"])
        build.make(f"building the modules of {COMMIT}'s samples on today's headers",
                   tree / "samples",
                   ["modules", f"KWS={today}", f"KDIR={kernel.headers}", *build.STRICT])
    theirs = {"kwsctl": tree / "kwsctl", "kws_crc": tree / "samples/kws_crc",
              **{f"test_modules/{path.name}": path for path in tree.glob("samples/*.ko")}}
    if unused := [name for name in theirs if f"{kselftest.COLLECTION}/{name}" not in ours]:
        raise host.Failure(f"today's tests have no place for the release's {', '.join(unused)}")
    return {f"kws/{name}": path for name, path in theirs.items()}
