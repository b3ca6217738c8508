# SPDX-License-Identifier: GPL-2.0
"""The published tables and plots, other than those of the converted modules."""

import statistics
from typing import Iterator

from bench.report import cells, modules, parts
from bench.report.results import Part, Results

PER_CPU, UNBOUND = "per-CPU workqueue", "unbound workqueue"
HEADLINES = ("empty: one producer", "empty: two children each", "a producer on every CPU",
             "from a timer interrupt", "ordered stream, 1 us", "empty: submit and wait")
ITEMS = (*HEADLINES, "three children each", "256 sleep for 10 ms")
COUNTS = {"wakes": "wakes", "ipis": "IPIs", "steal_attempts": "steal attempts",
          "shared_writes": "writes to pool-wide cache lines"}


def _title(load: str) -> str:
    return load.split(": ", 1)[-1].replace(" us", " µs")


def _better_workqueue(part: Part, load: str) -> str:
    return min((engine for engine in (PER_CPU, UNBOUND) if part.has(load, engine)),
               key=lambda engine: statistics.median(part.values(load, engine)))


def _gains(part: Part, load: str) -> list[float]:
    return part.ratios(load, _better_workqueue(part, load), "kws")


def guests(results: Results) -> str:
    names: dict[tuple[str, int], list[str]] = {}
    for name, part in results.items():
        family, _, count = name.partition("-")
        where = part.where.replace(f" {count} CPUs,", "") if count.isdigit() else part.where
        names.setdefault((where, len(part.boots)), []).append(family if count.isdigit() else name)
    return cells.table(["Parts", "Ran on", "Boots"],
                       ([", ".join(f"`{name}`" for name in dict.fromkeys(group)), where, str(boots)]
                        for (where, boots), group in names.items()))


def split(results: Results) -> str:
    part = results["split"]
    return cells.table(["Load", "Time", "CPU time", "99th percentile", "Speed"], (
        [_title(load),
         *("; ".join(cells.median(part.values(load, build, figure), 1000)
                     for build in modules.BUILDS) for figure in ("wall_ns", "cpu_ns", "p99_ns")),
         cells.times(ratios)] for load, ratios in modules.speeds(part).items()))


def test_workqueue(results: Results) -> str:
    part = results["test_workqueue"]
    return cells.table(["The kernel's scope", "Converted", "Stock", "Speed"], (
        [f"`{load.split()[-1]}`",
         *(cells.median(part.values(load, build), 1000) for build in modules.BUILDS),
         cells.times(part.ratios(load, "stock", "converted"))] for load in part.loads()))


def drop_in(results: Results) -> str:
    part = results["kernel"]

    def beside(load: str, engine: str) -> list[str]:
        return [cells.median(part.values(load, engine)),
                cells.times(part.ratios(load, engine, "kws"))]

    return cells.table(
        ["Load", "Drop-in", "Unbound workqueue", "Speed", "Per-CPU workqueue", "Speed"],
        ([_title(load), cells.median(part.values(load, "kws")), *beside(load, UNBOUND),
          *beside(load, PER_CPU)] for load in part.loads("drop-in: ")))


def storage(results: Results) -> str:
    part = results["crypt"]
    engines = {"kws": "`kws`", "workqueue": "`workqueue`", "inline": "`inline`",
               "dm-crypt": "dm-crypt", "dm-crypt-no-queues": "without its queues"}
    return cells.table(["Load", *engines.values(), "kws's speed over dm-crypt"], (
        [load.split(", ", 1)[1],
         *("; ".join(cells.median(part.values(load, engine, figure), 1000)
                     for figure in ("wall_ns", "p99_ns")) for engine in engines),
         cells.times(part.ratios(load, "dm-crypt", "kws"))] for load in part.loads()))


def items(results: Results) -> str:
    part = results["kernel"]

    def row(load: str) -> list[str]:
        engines = ("kws", _better_workqueue(part, load))
        return [_title(load), *(cells.median(part.values(load, engine)) for engine in engines),
                cells.times(_gains(part, load)),
                "; ".join(cells.median(part.values(load, engine, "cpu_ns")) for engine in engines)]

    return cells.table(["Load", "kws", "workqueue", "Speed", "CPU time: kws; workqueue"],
                       map(row, ITEMS))


def more_items(results: Results) -> str:
    part = results["kernel"]
    trips, loop = "empty: submit and wait", "loop: cheap body"
    return cells.table(["Also", "Result"], [
        ["one producer: speed over `kthread_worker`",
         cells.times(part.ratios("empty: one producer", "kthread_worker", "kws"))],
        ["one producer with ten times the items: nanoseconds for one",
         cells.ranged(part.values("ten times the items", "kws"))],
        ["submit and wait: the 99th percentile over a per-CPU workqueue's",
         cells.times(part.ratios(trips, "kws", PER_CPU, "p99_ns"))],
        ["items of 1 µs to 1 ms from one CPU: speed over equal parts on pinned threads",
         cells.times(part.ratios("skewed, 1 us to 1 ms", "pinned threads", "kws"))],
        ["`kws_for` with grain 0 and a body of a few instructions: speed over the plain loop",
         cells.times(part.ratios(loop, "plain loop", "kws"))],
        ["the same loop on pinned threads, which is all that the host allows",
         cells.times(part.ratios(loop, "plain loop", "pinned threads"))],
        ["an idle pool: KiB for each CPU, beyond stacks",
         cells.ranged(part.values("making an idle pool", "kws", "bytes_per_cpu"), 1024)]])


def bursts(results: Results) -> str:
    part = results["kernel"]
    loads = {"an item every millisecond": "1",
             **{load: load.split()[-1] for load in part.loads("bursts of ")}}
    return cells.table(["Items at a time", "Per-CPU workqueue", "Unbound workqueue"], (
        [count, *(cells.times(part.ratios(load, "kws", engine, "cpu_ns"))
                  for engine in (PER_CPU, UNBOUND))] for load, count in loads.items()))


SHARING = {
    "sharing: 100 by resubmitters": "100 items beside items that resubmit themselves",
    "sharing: 1 by resubmitters": "one item beside the same",
    "sharing: 1 by long callbacks": "one item while every CPU runs a long callback",
    "sharing: 1 by a long loop": "one item while a long `kws_for` fills the pool",
    "sharing: 1 by a jammed loop": "one item while 2,000 loop bodies wait for one mutex",
    "sharing: a chain of 1,000": "1,000 items that each wait for the one before",
    "sharing: 10 by a taken CPU": "10 items that sleep for 1 ms, while a real-time task has a CPU",
    "pools: making 200": "making a pool or queue, of 200 with one name",
    "pools: making 2,000": "the same, of 2,000",
    "pools: destroying": "destroying one"}


def sharing(results: Results) -> str:
    part = results["kernel"]

    def cell(load: str, engine: str) -> str:
        if not part.has(load, engine):
            return ""
        threads = statistics.median(part.values(load, engine, "threads"))
        return cells.ranged(part.values(load, engine), 1e6) + f"; {threads:.0f}" * bool(threads)

    return cells.table(["Load", "kws", "Per-CPU workqueue", "Unbound workqueue"],
                       ([title, *(cell(load, engine) for engine in ("kws", PER_CPU, UNBOUND))]
                        for load, title in SHARING.items()))


def forks(results: Results) -> str:
    ours, theirs = results["forks"], results["peers"]
    return cells.table(["Problem", "kws", "oneTBB", "libgomp", "kws on all CPUs, over one"], (
        [_title(load), cells.times(ours.ratios(load, "kws on one CPU", "serial")),
         *(cells.times(theirs.ratios(load, f"{peer} on one CPU", "serial"))
           for peer in ("oneTBB", "libgomp")),
         cells.times(ours.ratios(load, "kws on one CPU", "kws"))] for load in ours.loads()))


def scaling(results: Results) -> str:
    columns = {count: results[f"scaling-{count}"] for count in parts.SCALES
               if f"scaling-{count}" in results}
    rows = [*((f"a tree: {title}", "empty: two children each", figure)
              for figure, title in COUNTS.items()),
            ("one producer: steal attempts", "empty: one producer", "steal_attempts"),
            ("drop-in, one producer: wakes", "drop-in: one producer", "wakes"),
            ("drop-in, one producer: shared writes", "drop-in: one producer", "shared_writes"),
            ("drop-in, a producer on every CPU: shared writes", "drop-in: every CPU",
             "shared_writes")]
    return cells.table(["CPUs", *map(str, columns)], (
        [title, *(f"{1000 * statistics.median(part.values(load, 'kws', figure)):,.1f}"
                  for part in columns.values())] for title, load, figure in rows))


def _user_space_rows(part: Part) -> Iterator[list[str]]:
    for load in part.loads():
        peers = [f"{peer}: {cells.times(part.ratios(load, peer, 'kws'))}"
                 for peer in part.boots[0][load] if peer != "kws"]
        yield [load, cells.ranged(part.values(load, "kws"), 1000), "; ".join(peers)]


def user_space(results: Results) -> str:
    return cells.table(["Load", "kws", "Its speed over"], _user_space_rows(results["device"]))


def headlines(results: Results) -> str:
    """For the README."""
    large, kernel = modules.speeds(results["split"]), results["kernel"]
    native = [
        *([f"{load}, patched, over stock", cells.times(large[f"module: {load}"])]
          for load in ("zram, write 1 MiB, depth 1", "dm-verity, read 1 MiB, depth 1")),
        *([f"empty items, {load}, over workqueue", cells.times(_gains(kernel, f"empty: {load}"))]
          for load in ("one producer", "submit and wait"))]
    columns = {title: modules.speeds(part) for title, part in modules.guests(results).items()}
    return "\n\n".join([cells.table(["kws's own calls, in QEMU", "Speed"], native),
                        cells.table(["The one line in five modules, over stock", *columns],
                                    modules.summary([*columns.values()]))])


def bars(kernel: Part) -> dict[str, dict[str, float]]:
    """The plots for which it has all loads, by their files' names. Bars are as _gains()."""
    plots = {"headlines": HEADLINES, "sizes": tuple(kernel.loads("size: "))}
    return {name: {_title(load): statistics.median(_gains(kernel, load)) for load in loads}
            for name, loads in plots.items() if loads and {*loads} <= {*kernel.loads()}}
