# SPDX-License-Identifier: GPL-2.0
"""The entry point behind the Makefile's targets that need a guest or the kernel's source."""

import argparse
import os
import signal
import sys

from bench.report import publish, run, theory
from scripts.checks import census, coverage, lint, manual, mutate, package, suite
from scripts.user import demo, trial
from scripts.vm import guest, host

COMMANDS = {"demo": demo.main, "test": suite.main, "bench": run.main, "lint": lint.main,
            "mutate": mutate.main, "theory": theory.main, "test-all": suite.main_all,
            "torture": suite.main_torture, "fuzz": coverage.main_fuzz,
            "coverage": coverage.main, "deb": package.main, "reference": manual.main,
            "try": trial.main, "run": trial.main_run, "census": census.main,
            "test-debug": suite.main_debug, "performance": publish.main}
SET_UP = """
It installs missing tools with apt, and keeps kernels in {cache}.
Nothing is loaded into this machine's kernel. Logs go to {logs}.
"""
# What a command says before it starts. The times are for two cores.
OPENINGS = {
    "demo": "make demo builds kws and boots Linux in QEMU. There it races dm-crypt\n"
            "against itself on kws, hashes a directory, and races workqueue.\n"
            "That takes about 2 minutes the first time.",
    "test": "make test runs KUnit, the kselftests and converted dm-crypt in QEMU guests,\n"
            "and the litmus tests here.\n"
            "That takes up to 10 minutes the first time, and up to 5 minutes afterwards.",
    "test-debug": "make test-debug builds a kernel with KASAN and lockdep, and tests on it.\n"
                  "That takes 10 to 30 minutes the first time, and 5 to 10 minutes afterwards.",
    "bench": "make bench times kws beside the kernel in guests, and needs the machine to itself.\n"
             "All parts take about 30 minutes, and the first run builds for 5 more.\n"
             "ONLY= picks among them, and LOADS= among the modules.",
}


def _stop(number: int, _frame: object) -> None:
    """Guests have sessions of their own, so the signal has not reached them."""
    guest.stopping = True
    sys.exit(128 + number)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=COMMANDS)
    command = parser.parse_args().command
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _stop)
    try:
        if command not in ("deb", "performance") and not (command == "bench"
                                                          and os.environ.get("SAMPLES")):
            if command in OPENINGS:
                print(OPENINGS[command] + SET_UP.format(cache=host.cache(), logs=host.LOGS),
                      file=sys.stderr, flush=True)
            host.need(host.BUILD_TOOLS | host.GUEST_TOOLS)
        COMMANDS[command]()
    except host.Failure as failure:
        host.say(str(failure))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
