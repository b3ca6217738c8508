# SPDX-License-Identifier: GPL-2.0
"""Whether a guest's kernel log is clean.

From the start of the script on, nothing may be logged at the level of a warning or above. A test
that provokes a message first logs "kws-test: expect: TEXT". The next report that holds TEXT is
then wanted, and its absence is a failure. After "kws-test: allow: TEXT", single lines that
hold TEXT may come or not.
"""

import re
from typing import Iterator

START = "kws-test: start"
EXPECT = "kws-test: expect: "
ALLOW = "kws-test: allow: "

# What a healthy kernel says about foreign modules, or about being emulated.
HARMLESS = re.compile(
    r"loading out-of-tree module taints kernel|module verification failed"
    r"|hrtimer: interrupt took|sched: (RT throttling activated|DL replenish lagged)"
    r"|clocksource: Long readout interval|Unstable clock detected|reboot: "
    r"|kws-test: (start|note)|kselftest: Running tests in")
# These count wherever they appear, even during the boot.
ALARMING = re.compile(r"WARNING:|BUG:|Oops|Kernel panic|UBSAN:")
# On PREEMPT_RT an urgent message cuts another short, which is then printed again.
CUT_SHORT = re.compile(r"^.*\n\*\* replaying previous printk message \*\*\r?\n", re.MULTILINE)
# The first and the last line of a report that has many.
SPANS = [("[ cut here ]", "[ end trace"), ("=" * 20, "</TASK>")]


def _reports(lines: list[str]) -> Iterator[str]:
    rest = iter(lines)
    for report in rest:
        for last in [last for first, last in SPANS if first in report]:
            for line in rest:
                report += "\n" + line
                if last in line:
                    break
        yield report


def last_test(console: str) -> str:
    """The name of the last test to have logged its start, if any has."""
    return "".join(re.findall(r"kws-test: note: (\w+)", console)[-1:])


def problems(console: str) -> list[str]:
    boot, started, rest = CUT_SHORT.sub("", console).partition(START)
    found = [line for line in boot.splitlines() if ALARMING.search(line)]
    if not started:
        return found + ["the guest did not reach its script"]
    if not re.search(r"^<\d+>.*\Z", boot, re.MULTILINE):
        return found + ["the kernel log has no levels"]

    lines = [match[2] for match in re.finditer(r"^<(\d+)>(?:\[.*?\] ?)?(.*?)\r?$", rest, re.M)
             if int(match[1]) % 8 <= 4 and match[2].strip()]
    expected: list[str] = []
    allowed = HARMLESS.pattern
    for report in _reports(lines):
        if report.startswith(EXPECT):
            expected.append(report.removeprefix(EXPECT))
        elif report.startswith(ALLOW):
            allowed += "|" + re.escape(report.removeprefix(ALLOW))
        elif wanted := [text for text in expected if text in report]:
            expected.remove(wanted[0])
        elif "\n" in report or not re.search(allowed, report):
            found.append(report)
    return found + [f"the kernel did not log: {text}" for text in expected]
