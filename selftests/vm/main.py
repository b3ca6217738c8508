# SPDX-License-Identifier: GPL-2.0
"""The entry point behind the Makefile's targets that need a guest or the kernel's source."""

import argparse
import signal
import sys

import bench
import demo
import host
import lint
import mutate
import suite
import theory

COMMANDS = {"demo": demo.main, "test": suite.main, "bench": bench.main, "lint": lint.main,
            "mutate": mutate.main, "theory": theory.main, "test-all": suite.main_all,
            "torture": suite.main_torture}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=COMMANDS)
    command = parser.parse_args().command
    # Unwind, so that the guest is stopped too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        host.need(host.BUILD_TOOLS | host.GUEST_TOOLS)
        COMMANDS[command]()
    except host.Failure as failure:
        host.say(str(failure))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
