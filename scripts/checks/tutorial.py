# SPDX-License-Identifier: GPL-2.0
"""Following docs/tutorial.md in an empty directory.

A block after "as `NAME`:" is saved under that name. Any other block of shell is run, and a block of
text must be in what the last one printed.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from scripts.checks import ktap
from scripts.vm import host

PAGE = host.CHECKOUT / "docs/tutorial.md"
BLOCK = re.compile(r"(?:as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def check() -> ktap.Tally:
    tally, printed = ktap.Tally(), ""
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        for name, language, text in BLOCK.findall(PAGE.read_text()):
            if name:
                Path(scratch, name).write_text(text)
            elif language == "sh":
                done = subprocess.run(["sh", "-ec", text], cwd=scratch, text=True,
                                      env=host.environment() | {"KWS": str(host.CHECKOUT)},
                                      stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                printed = done.stdout
                if done.returncode:
                    raise host.Failure(f"{text}failed:\n{printed}")
            elif language == "text" and text not in printed:
                raise host.Failure(f"the page promises\n{text}but the command printed\n{printed}")
            elif language == "text":
                tally.passed += 1
    if not tally.passed:
        raise host.Failure("the page promises no output")
    return tally
