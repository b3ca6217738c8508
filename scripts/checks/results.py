# SPDX-License-Identifier: GPL-2.0
"""Showing how each run of tests has ended, and then all of them together."""

import dataclasses
import sys
import time
from pathlib import Path
from typing import Callable, Sequence

from scripts.checks import ktap
from scripts.vm import host


@dataclasses.dataclass
class Result:
    name: str
    tally: ktap.Tally


def _logs(name: str) -> list[Path]:
    """What has failed, and a guest's output and kernel log."""
    return [host.LOGS / f"{name}.{suffix}" for suffix in ("failures", "out", "console")]


def run(name: str, tests: Callable[[], ktap.Tally]) -> Result:
    """The first line of each failure names it."""
    for log in _logs(name):
        log.unlink(missing_ok=True)
    start = time.monotonic()
    try:
        tally = tests()
    except host.Failure as failure:
        tally = ktap.Tally(0, [str(failure)])
    print(f"{'FAIL' if tally.failures else 'ok':4} {name}: {tally.passed} tests passed "
          f"in {time.monotonic() - start:.0f} s", *tally.skips, *tally.failures,
          sep="\n     ", file=sys.stderr, flush=True)
    if tally.failures:
        host.LOGS.mkdir(parents=True, exist_ok=True)
        _logs(name)[0].write_text("\n".join(tally.failures) + "\n")
    return Result(name, tally)


def summary(results: Sequence[Result]) -> str:
    lines = []
    for result in (result for result in results if result.tally.failures):
        lines.append(f"FAILED {result.name}")
        lines += ["    " + text.strip().partition("\n")[0][:200] for text in result.tally.failures]
        lines += [f"    see {log}" for log in _logs(result.name) if log.exists()]
    failed = sum(len(result.tally.failures) for result in results)
    return "\n".join([*lines,
                      f"{sum(result.tally.passed for result in results)} passed, {failed} failed"])
