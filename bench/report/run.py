# SPDX-License-Identifier: GPL-2.0
"""make bench: kws beside the kernel's own facilities and other runtimes."""

import os
import re
from pathlib import Path

from bench.report import modules, parts, publish, results, samples, tables
from bench.report.results import Part, Results
from scripts.vm import host


def _given(name: str) -> Part:
    try:
        return Part(name, [samples.parse(Path(name).read_text(errors="replace"))], partial=True)
    except OSError as error:
        raise host.Failure(f"cannot read {name}: {error.strerror}") from None


def _chosen() -> list[str]:
    only, loads = os.environ.get("ONLY", ""), os.environ.get("LOADS", "")
    try:
        names = [name for name in parts.PARTS if re.search(only, name)]
        known = {"modules": parts.CONVERTED, "split": parts.SPLIT}
        unwanted = tuple(start for start in known if not parts.chosen(known[start]))
    except re.error as error:
        raise host.Failure(f"{error.pattern!r} is not a pattern: {error}") from None
    if not names:
        raise host.Failure(f"ONLY={only} matches none of {', '.join(parts.PARTS)}")
    if all(name.startswith(unwanted) for name in names):
        raise host.Failure(f"LOADS={loads} matches none of "
                           f"{', '.join([*parts.CONVERTED, *parts.SPLIT])}")
    return [name for name in names if not name.startswith(unwanted)]


def _measure() -> Results:
    names, count = _chosen(), host.repeats("BOOTS")
    parts.cpus()
    measured: Results = {}
    # The parts take turns, so that the boots of one meet the host at different times. Counts do
    # not depend on the host's speed, and one boot is enough.
    for name in names + [name for name in names
                         if not name.startswith(("counts", "scaling"))] * (count - 1):
        where, figures = parts.PARTS[name](name)
        partial = bool(os.environ.get("LOADS")) and name.startswith(("modules", "split", "kernel"))
        measured.setdefault(name, Part(where, [], partial)).boots.append(figures)
        results.write(results.MEASURED, measured)
    return measured


def _report(measured: Results) -> None:
    for name, part in measured.items():
        if not name.startswith(("modules", "counts", "scaling")):
            print(f"\n== {name}: medians of interleaved rounds. A ratio is of times, to the first "
                  f"row's.\n{samples.table(samples.across(part.boots))}")
    if any(name.startswith("scaling") for name in measured):
        print(f"\n== Counts for 1,000 items\n\n{tables.scaling(measured)}")
    print(f"\n{tables.guests(measured)}")
    for table in modules.report(measured):
        print(f"\n== {table}")


def main() -> None:
    given = os.environ.get("SAMPLES", "")
    measured = {"kernel": _given(given)} if given else _measure()
    results.write(results.MEASURED, measured)
    _report(measured)
    if "kernel" in measured:
        publish.draw(measured["kernel"], results.MEASURED.parent)
    print(f"\nThe results are in {results.MEASURED.parent}.")
