# SPDX-License-Identifier: GPL-2.0
"""The entry point behind the Makefile's targets that need a guest or the kernel's source."""

import argparse
import os
import signal
import sys

from bench.report import run, theory
from scripts.checks import census, coverage, lint, manual, mutate, package, suite
from scripts.user import demo, trial
from scripts.vm import guest, host

COMMANDS = {"demo": demo.main, "test": suite.main, "bench": run.main, "lint": lint.main,
            "mutate": mutate.main, "theory": theory.main, "test-all": suite.main_all,
            "torture": suite.main_torture, "fuzz": coverage.main_fuzz,
            "coverage": coverage.main, "deb": package.main, "reference": manual.main,
            "try": trial.main, "run": trial.main_run, "census": census.main}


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
        if command != "deb" and not (command == "bench" and os.environ.get("SAMPLES")):
            host.need(host.BUILD_TOOLS | host.GUEST_TOOLS)
        COMMANDS[command]()
    except host.Failure as failure:
        host.say(str(failure))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
