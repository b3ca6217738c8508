# SPDX-License-Identifier: GPL-2.0
"""make bench: kws beside the kernel's own facilities, in one boot."""

import os
import shlex
import statistics
from collections import defaultdict

import build
import guest
import host
import kernels

CPUS = 2
MODULE = "selftests/bench"


def script(rounds: int, only: str = "") -> str:
    """Shell for a guest that has kws.ko loaded. Every sample is a line that starts with a tab."""
    return (f"insmod kws_bench.ko rounds={rounds} only={shlex.quote(only)}\n"
            "cat /sys/kernel/debug/kws_bench\n"
            "rmmod kws_bench\n")


def table(output: str) -> str:
    samples: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for line in output.splitlines():
        if line.startswith("\t"):
            _, load, engine, items, *counts = line.split("\t")
            samples[load][engine].append([int(count) / int(items) for count in counts])

    lines = []
    for load, engines in samples.items():
        medians = {engine: [statistics.median(column) for column in zip(*rounds)]
                   for engine, rounds in engines.items()}
        lines.append(f"\n{load:24}{'ns/item':>9}{'min':>9}{'max':>9}{'CPU ns':>9}"
                     f"{'kws is':>9}{'wakes/item':>12}")
        for engine, (wall, cpu, wakes) in medians.items():
            times = [sample[0] for sample in engines[engine]]
            last = f"{wakes:21.4f}" if engine == "kws" else f"{wall / medians['kws'][0]:8.2f}x"
            lines.append(f"  {engine:22}{wall:9.1f}{min(times):9.1f}{max(times):9.1f}"
                         f"{cpu:9.1f}{last}")
    return "\n".join(lines)


def main() -> None:
    kernel = kernels.default()
    files = build.modules(kernel, [MODULE])
    rounds = 11
    host.say("running the benchmarks")
    outcome = guest.run(kernel, "bench",
                        "insmod kws.ko\n" + script(rounds, os.environ.get("ONLY", "")),
                        files, seconds=600, cpus=CPUS)
    if outcome.problems:
        raise host.Failure("\n".join(outcome.problems))
    print(f"{guest.describe(kernel, CPUS)}\nMedians of {rounds} interleaved rounds.")
    print(table(outcome.output))
