# SPDX-License-Identifier: GPL-2.0
"""The benchmarks' samples: reading them, and their medians as a table."""

import math
import statistics
from collections import defaultdict

from scripts.vm import host

# After the load, the engine and the items. Programs in user space give only the first few.
FIELDS = ("wall_ns", "cpu_ns", "wakes", "ipis", "steal_attempts", "shared_writes", "extra")
# What the last field means, for the loads that have it. It alone is not divided by the items.
EXTRAS = {"empty: submit and wait": "p99_ns", "crypt: ": "p99_ns", "module: ": "p99_ns",
          "drop-in: submit and wait": "p99_ns", "neighbour: ": "worst_ns",
          "making an idle pool": "bytes_per_cpu", "sharing: ": "threads"}

# By load, engine and figure.
Figures = dict[str, dict[str, dict[str, float]]]


def _summarize(load: str, rounds: list[list[float]]) -> dict[str, float]:
    medians: dict[str, float] = {name: statistics.median(column)
                                 for name, column in zip(FIELDS, zip(*rounds))}
    if extra := medians.pop("extra", 0):
        medians |= {name: extra for start, name in EXTRAS.items() if load.startswith(start)}
    walls = [sample[0] for sample in rounds]
    return medians | {"min_ns": min(walls), "max_ns": max(walls), "rounds": len(rounds)}


def parse(output: str) -> Figures:
    """Figures for one item. A sample is a line that starts with a tab."""
    loads: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for number, line in enumerate(output.splitlines(), 1):
        if not line.startswith("\t"):
            continue
        try:
            _, load, engine, items, wall, *rest = line.split("\t")
            counts = [int(wall), *map(int, rest)]
            sample = [count / int(items) for count in counts[:-1 + len(FIELDS)]]
        except (ValueError, ZeroDivisionError):
            raise host.Failure(f"line {number} is not a sample: {line.strip()!r}") from None
        loads[load][engine].append([*sample, *counts[len(sample):]])
    if not loads:
        raise host.Failure("there are no samples")
    return {load: {engine: _summarize(load, rounds) for engine, rounds in engines.items()}
            for load, engines in loads.items()}


def across(boots: list[Figures]) -> Figures:
    """Medians of the boots' figures. A ratio, to the load's first engine, is taken in each boot."""
    def merge(load: str, engine: str) -> dict[str, float]:
        rows = [boot[load][engine] for boot in boots]
        walls = [row["wall_ns"] for row in rows]
        firsts = [next(iter(boot[load].values()))["wall_ns"] or 1 for boot in boots]
        ratios = [wall / first for wall, first in zip(walls, firsts)]
        return {**{name: statistics.median(row.get(name, 0) for row in rows) for name in rows[0]},
                "min_ns": min(walls), "max_ns": max(walls), "ratio": statistics.median(ratios),
                "min_ratio": min(ratios), "max_ratio": max(ratios)}

    if len(boots) == 1:
        return boots[0]
    return {load: {engine: merge(load, engine) for engine in engines}
            for load, engines in boots[0].items()}


def _ratio(got: dict[str, float], first_ns: float) -> str:
    if "ratio" in got:
        return f"{got['ratio']:7.2f} ({got['min_ratio']:.2f}-{got['max_ratio']:.2f})"
    return f"{got['wall_ns'] / (first_ns or 1):7.2f}"


def number(value: float) -> str:
    """Three digits at least."""
    digits = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{min(max(digits, 0), 5)}f}"


def table(figures: Figures) -> str:
    lines = []
    for load, engines in figures.items():
        lines.append(f"\n{load:42}{'ns/item':>12}{'min':>12}{'max':>12}{'CPU ns':>12}{'ratio':>7}")
        first = next(iter(engines.values()))["wall_ns"]
        for engine, got in engines.items():
            times = (number(got[name]) if got.get(name) else "-"
                     for name in ("wall_ns", "min_ns", "max_ns", "cpu_ns"))
            notes = (f"  {name} {number(got[name])}" for name in {*EXTRAS.values()} & {*got})
            lines.append(f"  {engine:40}" + "".join(f"{time:>12}" for time in times) +
                         _ratio(got, first) + "".join(notes))
    return "\n".join(lines)
