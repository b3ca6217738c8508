# SPDX-License-Identifier: GPL-2.0
"""The README's first commands in a fresh clone, in their order and in the other.

On a fresh machine the demo runs without libtracefs, which the tests install. So here the demo never
sees that library, and the tests are the run that needs it.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from scripts.checks import ktap, package
from scripts.vm import host

SETTINGS = {"make demo": {"PKG_CONFIG_LIBDIR": "/nonexistent"},
            "make test": {"ONLY": "stock-trace", "CASES": "", "REPEAT": ""}}


def _follow(commands: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        clone = package.clone_into(Path(scratch))
        for command in commands:
            done = subprocess.run(command.split(), cwd=clone, text=True, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT,
                                  env=host.environment() | SETTINGS[command])
            if done.returncode:
                raise host.Failure(f"{command} fails in {' && '.join(commands)}\n{done.stdout}")
            if not re.search(r"\d+ minutes", "\n".join(done.stdout.splitlines()[:12])):
                raise host.Failure(f"{command} does not first say how long it takes")


def check() -> ktap.Tally:
    block = (host.CHECKOUT / "README.md").read_text().split("```sh\n")[1].split("```")[0]
    commands = [line.partition("#")[0].strip() for line in block.splitlines()]
    if commands != [*SETTINGS]:
        raise host.Failure(f"the README begins with other commands: {commands}")
    _follow(commands)
    _follow(commands[::-1])
    return ktap.Tally(2)
