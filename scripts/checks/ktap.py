# SPDX-License-Identifier: GPL-2.0
"""Counting the results of a test program, with the kernel's own KTAP parser."""

import dataclasses
import importlib
import io
import re
import sys

from scripts.vm import kernels


@dataclasses.dataclass
class Tally:
    passed: int = 0
    failures: list[str] = dataclasses.field(default_factory=list)
    skips: list[str] = dataclasses.field(default_factory=list)


def count(output: str) -> Tally:
    """A missing result, a broken plan and a skip that gives no reason are failures."""
    sys.path.append(str(kernels.source() / "tools/testing/kunit"))
    parser = importlib.import_module("kunit_parser")
    # It prints a report of its own, here into the void.
    setattr(parser, "stdout", importlib.import_module("kunit_printer").Printer(io.StringIO()))
    counts = parser.parse_run_tests(output.splitlines()).counts

    tally = Tally(counts.passed, re.findall(r"^\s*not ok .*$", output, re.MULTILINE))
    for line, reason in re.findall(r"^\s*(ok .*# SKIP(.*))$", output, re.MULTILINE):
        (tally.skips if reason.strip() else tally.failures).append(line)
    if not tally.failures and (counts.failed or counts.crashed or counts.errors
                               or not counts.total()):
        tally.failures.append("its results are incomplete")
    return tally
