# SPDX-License-Identifier: GPL-2.0
"""What a user of the last release has, taken from git history, to run on today's modules."""

import functools
from pathlib import Path

from scripts.vm import build, host
from scripts.vm.kernels import Kernel

COMMIT = "041c03b"
SCRIPTS = ("lib.sh", "reload.sh", "kwsctl.sh", "ops.sh", "observe.sh", "crypt.sh", "dm.sh")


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
    """In the place of today's: its programs as they were, its samples rebuilt, and its tests.

    Today's modules have been built for the kernel.
    """
    today = host.CHECKOUT / "build" / kernel.name
    tree = today.with_name(f"release-{COMMIT}")
    with host.locked("release"):
        _checkout(tree)
        build.make(f"building the programs of {COMMIT}", tree, ["tools"])
        build.make(f"building the samples of {COMMIT}", tree / "samples", ["kws_crc"])
        build.make(f"building the modules of {COMMIT}'s samples on today's headers",
                   tree / "samples",
                   ["modules", f"KWS={today}", f"KDIR={kernel.headers}", "KCFLAGS=-Werror"])
    paths = [tree / "kwsctl", tree / "samples/kws_crc", *tree.glob("samples/*.ko"),
             *(tree / "selftests" / name for name in SCRIPTS)]
    return {f"kws/{path.name}": path for path in paths}
