# SPDX-License-Identifier: GPL-2.0
"""kws dropped into a kernel's tree and built in, with its KUnit suites under kunit.py."""

import re
import shlex
import shutil
import sys
from pathlib import Path

from scripts.checks import ktap
from scripts.vm import guest, host, kernel_log, kernels, qemu

ELSEWHERE = "contracts.sh runs it"


def _copy_source(tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    host.output(["cp", "-a", "--reflink=auto", kernels.source(), tree])
    kconfig = tree / "drivers/Kconfig"
    kconfig.write_text(kconfig.read_text() + 'source "drivers/kws/Kconfig"\n')
    with open(tree / "drivers/Makefile", "a") as makefile:
        makefile.write("obj-$(CONFIG_KWS) += kws/\n")


def check() -> ktap.Tally:
    host.need(host.KERNEL_TOOLS)
    tree = host.cached(f"in-tree-{kernels.digest(kernels.source())}", _copy_source)
    with host.locked(tree.name):
        shutil.rmtree(tree / "drivers/kws", ignore_errors=True)
        for name in host.source_files():
            (tree / "drivers/kws" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(host.CHECKOUT / name, tree / "drivers/kws" / name)
        program, *options = qemu.command("x86_64", emulated=not qemu.has_kvm())
        host.step("building kws into a kernel, and running kunit.py",
                  ["env", f"PATH={Path(program).parent}:{host.environment()['PATH']}",
                   sys.executable, "-B", "tools/testing/kunit/kunit.py", "run",
                   "--kunitconfig=drivers/kws/kunit", "--arch=x86_64", "--kconfig_add=CONFIG_SMP=y",
                   f"--qemu_args=-smp 2 {shlex.join(options)}", "--timeout=900",
                   *(f"--kernel_args={word}" for word in guest.clock_options())],
                  tree / "kunit.log", tree)
        log = (tree / ".kunit/test.log").read_text()
        config = (tree / ".kunit/.config").read_text()
    # KUnit gives no reason for a suite whose cases have all skipped. The cases give theirs.
    tally = ktap.count(re.sub(r"(?m)^(ok \d+ \w+ # SKIP) *$", r"\1 " + ELSEWHERE, log))
    # Any other skip means that the machine is not as it should be.
    failures = [line for line in tally.skips if f"SKIP {ELSEWHERE}" not in line]
    failures += [line for line in log.splitlines() if kernel_log.ALARMING.search(line)]
    if "CONFIG_PREEMPT_NOTIFIERS=y" not in config:
        failures.append("Kconfig has not selected PREEMPT_NOTIFIERS")
    return ktap.Tally(tally.passed, tally.failures + failures)
