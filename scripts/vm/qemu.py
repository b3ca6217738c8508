# SPDX-License-Identifier: GPL-2.0
"""Which QEMU runs the guests.

A kernel rewrites its own code whenever a static key or a tracepoint is switched. If an emulated CPU
translates that code meanwhile, QEMU before 8.1 can keep the stale translation. On x86 that holds
the rewrite's temporary breakpoint, and the guest dies with "Oops: int3".
"""

import functools
import os
import re
from pathlib import Path

from scripts.vm import debian, host

FIRST_SOUND_VERSION = (8, 1)
PROGRAMS = {"x86_64": "qemu-system-x86_64", "arm64": "qemu-system-aarch64"}


def has_kvm() -> bool:
    """For x86 guests. /dev/kvm can open on a CPU that cannot run one, so the CPU's flags decide."""
    flags = re.search(r"^flags.*\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return bool(flags) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def version(program: host.Arg) -> tuple[int, ...]:
    numbers = re.findall(r"\d+", host.output([program, "--version"]))
    return tuple(map(int, numbers[:2]))


@functools.cache
def command(arch: str, emulated: bool) -> list[str]:
    """The start of a command line for a QEMU that is free of that fault."""
    program = PROGRAMS[arch]
    package = (host.GUEST_TOOLS | host.ARM64_TOOLS)[program]
    installed = str(host.which(program))
    if not emulated or version(installed) >= FIRST_SOUND_VERSION:
        return [installed]
    try:
        # Debian 12's backport needs the same libraries as the installed one.
        root = debian.Archive("bookworm-backports").cached(
            f"qemu-{arch}", [package, "qemu-system-data", "seabios"])
        path = root / "usr/bin" / program
        if version(path) < FIRST_SOUND_VERSION:
            raise host.Failure(f"{path} is too old as well")
    except host.Failure as failure:
        raise host.Failure(f"{installed} crashes guests at random; please install QEMU 8.1 or "
                           f"later. Debian's backport will not do here: {failure}") from None
    return [str(path), "-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios"]
