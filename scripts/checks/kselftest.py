# SPDX-License-Identifier: GPL-2.0
"""The kselftests in a guest: installing them, calling run_kselftest.sh, and reading its output."""

import functools
import re
import shlex
from pathlib import Path

from scripts.checks import ktap
from scripts.vm import build, host, kernels
from scripts.vm.kernels import Kernel

# In the guest.
TOP = "opt/kselftest"
COLLECTION = f"{TOP}/kws"

TOOLS = {"rsync": "rsync"}
COMPAT_TOOLS = {"i686-linux-gnu-gcc": "gcc-i686-linux-gnu",
                "/usr/i686-linux-gnu/include/stdio.h": "libc6-dev-i386-cross"}


@functools.cache
def install(kernel: Kernel) -> Path:
    """The directory with run_kselftest.sh. Only a distribution's kernel gets 32-bit callers."""
    compat = not kernel.built_here and not kernel.cross
    host.need(TOOLS | (COMPAT_TOOLS if compat else {}))
    tree = build.mirror(kernel.name)
    build.make(f"building kws and its tests for Linux {kernel.release}", tree,
               ["kselftest", f"KSRC={kernels.source()}", f"KDIR={kernel.headers}",
                "INSTALL_PATH=installed", *build.STRICT, "USERCFLAGS=-Werror",
                *build.flags(kernel), *["CC32=i686-linux-gnu-gcc"] * compat])
    return tree / "installed"


def files(kernel: Kernel) -> dict[str, Path]:
    top = install(kernel)
    return {f"{TOP}/{path.relative_to(top)}": path for path in top.rglob("*") if path.is_file()}


def command(program: str) -> str:
    """Shell for a test and its arguments."""
    test, _, arguments = program.partition(" ")
    variable = f"KSELFTEST_{test.upper().replace('.', '_')}_ARGS"
    return f"{variable}={shlex.quote(arguments)} /{TOP}/run_kselftest.sh -t kws:{test}"


def own_output(output: str) -> str:
    """What the test printed, without the lines and the prefix of run_kselftest.sh."""
    _, _, rest = output.partition("# selftests: kws: ")
    return "\n".join(line[2:] for line in rest.splitlines()[1:] if line.startswith("# "))


def count(output: str) -> ktap.Tally:
    """One test's cases. Our guests have all that it needs, so a skip is a failure."""
    own = own_output(output)
    tally = ktap.count(own)
    failures = tally.failures + re.findall(r"(?m)^.*# SKIP.*$", own)
    if not re.search(r"(?m)^ok 1 selftests: kws: \S+$", output):
        failures = failures or ["\n".join(["it has not passed", *output.splitlines()[-5:]])]
    return ktap.Tally(tally.passed, failures)
