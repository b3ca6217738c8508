# SPDX-License-Identifier: GPL-2.0
"""The tables of the converted modules, with a column for each guest, and of the instructions."""

import re
import statistics
from typing import Callable, Iterator, Sequence

from bench.report import cells, parts
from bench.report.results import Part, Results

ROW = "module: "
NEIGHBOUR = "neighbour: "
# Beside a task that spins, a request can wait out a time slice on either build. One such row can be
# a hundred times faster or slower, and would decide the mean.
SPINNING = re.compile("polled|beside busy CPUs")
BUILDS = ("converted", "stock")
COUNTED_ENGINES = ("kws", "drop-in", "per-CPU workqueue", "unbound workqueue")


def guests(results: Results) -> dict[str, Part]:
    """Those that ran the modules, by their titles."""
    return {guest.title: results[f"modules-{name}"] for name, guest in parts.GUESTS.items()
            if f"modules-{name}" in results}


def _table(results: Results, start: str, cell: Callable[[Part, str], str],
           footer: cells.Rows = ()) -> str:
    columns = guests(results)
    loads = next(iter(columns.values())).loads(start)
    rows = [[load.removeprefix(start), *(cell(part, load) for part in columns.values())]
            for load in loads]
    return cells.table(["Beside" if start == NEIGHBOUR else "Load", *columns], [*rows, *footer])


def speeds(part: Part) -> dict[str, list[float]]:
    return {load: part.ratios(load, "stock", "converted") for load in part.loads(ROW)}


def summary(columns: Sequence[dict[str, list[float]]]) -> cells.Rows:
    """The mean is taken in each boot. The worst row is the one with the least median."""
    def means(rows: dict[str, list[float]]) -> list[float]:
        counted = [ratios for load, ratios in rows.items() if not SPINNING.search(load)]
        return [statistics.geometric_mean(boot) for boot in zip(*counted)]

    yield ["**geometric mean**, without the rows beside spinning tasks",
           *(cells.times(means(rows)) for rows in columns)]
    yield ["**worst row**", *(cells.times(min(rows.values(), key=statistics.median))
                              for rows in columns)]


def _spread(part: Part) -> str:
    spreads = [(got["stock"]["max_ns"] - got["stock"]["min_ns"]) / got["stock"]["wall_ns"] / 2
               for boot in part.boots for load, got in boot.items() if load.startswith(ROW)]
    return f"±{statistics.median(spreads):.0%}"


def speed(results: Results) -> str:
    columns = guests(results).values()
    return _table(results, ROW, lambda part, load: cells.times(speeds(part)[load]),
                  [*summary([*map(speeds, columns)]),
                   ["stock's own rounds, in the median row", *map(_spread, columns)]])


def _tuned_rows(part: Part) -> Iterator[tuple[str, list[float]]]:
    for load in part.loads(ROW):
        for engine in (engine for engine in part.boots[0][load] if engine not in BUILDS):
            yield f"{load.removeprefix(ROW)}: {engine}", part.ratios(load, engine, "converted")


def tuned(results: Results) -> str:
    columns = [dict(_tuned_rows(part)) for part in guests(results).values()]
    names = sorted(columns[0], key=lambda name: name.rpartition(": ")[2], reverse=True)
    return cells.table(["Load, and stock's knob", *guests(results)],
                       ([name, *(cells.times(rows[name]) for rows in columns)] for name in names))


def costs(results: Results) -> str:
    def cell(part: Part, load: str) -> str:
        cpu, p99 = (statistics.median(part.ratios(load, *BUILDS, figure))
                    for figure in ("cpu_ns", "p99_ns"))
        return f"{cells.median(part.values(load, 'stock'), 1000)} µs; {cpu:.2f}×; {p99:.2f}×"

    return _table(results, ROW, cell)


def neighbour(results: Results) -> str:
    def cell(part: Part, load: str) -> str:
        return "; ".join(", ".join(cells.median(part.values(load, build, figure), 1e6)
                                   for build in BUILDS) for figure in ("wall_ns", "worst_ns"))

    return _table(results, NEIGHBOUR, cell)


def counts(results: Results) -> str:
    columns = {count: results[f"counts-{count}"] for count in parts.COUNTED
               if f"counts-{count}" in results}

    def row(load: str, count: int) -> list[str]:
        least = [min(columns[count].values(load, engine, "min_ns")) for engine in COUNTED_ENGINES]
        return [load.removeprefix("count: "), str(count), *(f"{n:,.0f}" for n in least),
                cells.times([least[1] / least[2]])]

    return cells.table(["Load", "CPUs", *COUNTED_ENGINES, "drop-in over per-CPU"],
                       (row(load, count) for load in next(iter(columns.values())).loads()
                        for count in columns))


def report(results: Results) -> Iterator[str]:
    """For a terminal: the tables that have rows."""
    for part in [*guests(results).values()][:1]:
        if part.loads(ROW):
            yield ("Stock's time; the converted module's CPU time over stock's; its 99th "
                   f"percentile over stock's\n\n{costs(results)}")
        if any(_tuned_rows(part)):
            yield f"The converted module's speed over stock with a knob turned\n\n{tuned(results)}"
        if part.loads(NEIGHBOUR):
            yield ("Milliseconds by which a neighbour wakes late: the median, converted and stock; "
                   f"the worst\n\n{neighbour(results)}")
        if part.loads(ROW):
            yield f"The converted module's speed over stock\n\n{speed(results)}"
    if any(name.startswith("counts-") for name in results):
        yield f"Instructions for an item\n\n{counts(results)}"
