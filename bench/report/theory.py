# SPDX-License-Identifier: GPL-2.0
"""make theory: measure what the theory of work stealing claims, and plot it."""

import json
import statistics
from collections import defaultdict
from typing import Sequence

from bench.report import plot
from scripts.vm import build, guest, host, kernels

# By claim, then by series.
Medians = dict[str, dict[str, float]]

CPU_COUNTS = (1, 2, 4, 8, 16)
TWO_NODES = [word for node in (0, 1) for word in (
    "-object", f"memory-backend-ram,id=m{node},size=1G",
    "-numa", f"node,nodeid={node},cpus={4 * node}-{4 * node + 3},memdev=m{node}")]
TWO_NODES += ["-m", "2G", "-smp", "8,sockets=2,cores=4"]


def _measure(part: str, cpus: int, machine: Sequence[str] = ()) -> Medians:
    kernel = kernels.default()
    files = build.modules(kernel, ["bench/workloads", "bench/theory"])
    host.say(f"measuring {part} on {cpus} CPUs")
    script = (f"insmod kws.ko\ninsmod kws_workloads.ko\ninsmod kws_theory.ko part={part}\n"
              "dmesg | grep 'kws_theory|'\n")
    outcome = guest.run(kernel, f"theory-{part}-{cpus}", script, files, 900, cpus, machine=machine)
    samples: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for line in outcome.check().splitlines():
        _, claim, series, value = line.split("|")
        samples[claim][series].append(int(value))
    return {claim: {name: statistics.median(values) for name, values in series.items()}
            for claim, series in samples.items()}


def _ratios(over: dict[str, float], under: dict[str, float], scale: float) -> dict[str, float]:
    return {name: scale * over[name] / under[name] for name in over}


def main() -> None:
    host.need(plot.TOOLS)
    times = _measure("times", 2)
    counts = {cpus: _measure("counts", cpus) for cpus in CPU_COUNTS}
    numa = _measure("numa", 8, TWO_NODES)

    def by_cpus(claim: str, scale: float = 1) -> dict[str, dict[int, float]]:
        return {series: {cpus: counts[cpus][claim][series] * scale for cpus in CPU_COUNTS}
                for series in counts[1][claim]}

    out = host.CHECKOUT / "build/theory"
    out.mkdir(exist_ok=True)
    plot.bars(out / "speedup.svg", "times faster on 2 CPUs than on 1",
              _ratios(times["time on 1"], times["time on 2"], 1))
    plot.bars(out / "sharing.svg", "% of a fair share, with both on every CPU",
              _ratios(times["alone"], times["shared"], 200))
    plot.bars(out / "locality.svg", "% of steals that cross to the other node",
              _ratios(numa["remote steals"], numa["all steals"], 100))
    plot.lines(out / "steals.svg", "steals", by_cpus("steals"))
    plot.lines(out / "space.svg", "most alive at once", by_cpus("space"), log=True)
    plot.lines(out / "migration.svg", "% away from their parent's CPU", by_cpus("migration", 1e-4))
    plot.lines(out / "buffers.svg", "most buffers held at once", by_cpus("buffers"))
    (out / "medians.json").write_text(json.dumps(
        {"guest": guest.describe(kernels.default(), 2), "times": times, "counts": counts,
         "numa": numa}, indent=1))
    print(f"The plots and medians.json are in {out}.")
