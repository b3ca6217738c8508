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
# The program for each of Kbuild's architectures, and its package.
PROGRAMS = {"x86_64": ("qemu-system-x86_64", "qemu-system-x86"),
            "arm64": ("qemu-system-aarch64", "qemu-system-arm")}


def has_kvm() -> bool:
    """For x86 guests. /dev/kvm can open on a CPU that cannot run one, so the CPU's flags decide."""
    flags = re.search(r"^flags.*\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return bool(flags) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def installed(arch: str) -> list[str]:
    program, package = PROGRAMS[arch]
    host.need({program: package})
    return [str(host.which(program))]


def _version(program: host.Arg) -> tuple[int, ...]:
    numbers = re.findall(r"\d+", host.output([program, "--version"]))
    return tuple(map(int, numbers[:2]))


def _backport(arch: str) -> list[str]:
    """Debian 12's. It needs the same libraries as the installed one."""
    program, package = PROGRAMS[arch]
    root = host.cache() / f"qemu-{arch}"
    path = root / "usr/bin" / program
    with host.locked(root.name):
        if not (root / "ready").exists():
            debian.Archive("bookworm-backports").unpack([package, "qemu-system-data", "seabios"],
                                                        root)
            (root / "ready").touch()
    if _version(path) < FIRST_SOUND_VERSION:
        raise host.Failure(f"{path} is too old as well")
    return [str(path), "-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios"]


@functools.cache
def sound(arch: str) -> list[str]:
    """The start of a command line for a QEMU without that fault, if one is to be had."""
    command = installed(arch)
    if (arch == "x86_64" and has_kvm()) or _version(command[0]) >= FIRST_SOUND_VERSION:
        return command
    try:
        return _backport(arch)
    except host.Failure as failure:
        host.say(f"{command[0]} can crash a guest at random; please install QEMU 8.1 or later. "
                 f"Debian's backport will not do here: {failure}")
        return command
