# SPDX-License-Identifier: GPL-2.0
"""make bench: kws beside the kernel's own facilities and other runtimes."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Mapping, Sequence

from bench.report import plot, samples
from bench.report.samples import Figures
from scripts.vm import build, clients, convert, guest, host, kernels, userland
from scripts.vm.kernels import Kernel

CPUS = 2
MODULES = ["bench/workloads", "bench"]
OUT = host.CHECKOUT / "build/bench"
USER_TOOLS = {"g++": "g++", "/usr/include/liburing.h": "liburing-dev",
              "/usr/include/sha1.h": "libmd-dev", "/usr/include/oneapi/tbb.h": "libtbb-dev"}
SCALES = (2, 4, 8, 16, 32, 64)
SCALED_LOADS = "one producer,two children,every CPU"
COUNTS = ("wakes", "ipis", "steal_attempts", "shared_writes")
CLIENTS = {"dm-crypt": clients.dm_crypt, "dm-verity": clients.dm_verity, "loop": clients.loop,
           "btrfs": clients.btrfs, "wireguard": clients.wireguard,
           "split-zram": clients.split_zram, "split-dm-verity": clients.split_verity}
HEADLINES = ("empty: one producer", "empty: two children each", "a producer on every CPU",
             "from a timer interrupt", "ordered stream, 1 us", "empty: submit and wait")


def script(rounds: int, only: str, more: str = "") -> str:
    """Shell for a guest that has kws.ko loaded."""
    quoted = shlex.quote(f'only="{only}"') if only else ""
    return ("[ -e /sys/module/kws_wq ] || insmod kws_wq.ko log_queues=1\ninsmod kws_workloads.ko\n"
            f"insmod kws_bench.ko rounds={rounds} {quoted} {more}\n"
            "cat /sys/kernel/debug/kws_bench\ndmesg | sed -n 's/.*kws_wq: destroyed: /queue: /p'\n")


def module_files(kernel: Kernel, names: Sequence[str]) -> dict[str, Path]:
    """For a guest that runs modules_speed.sh on those modules."""
    files = {**{f"kws/{name}": host.CHECKOUT / "selftests" / name
                for name in ("lib.sh", "wq_lib.sh")},
             "kws/ktap_helpers.sh": kernels.ktap_helpers(), **userland.programs({"jq": "jq"}),
             "kws/modules_speed.sh": host.CHECKOUT / "bench/user/modules_speed.sh",
             **userland.kernel_modules(kernel, ["brd"], "modules/disk")}
    for name in names:
        files |= CLIENTS[name](kernel)
    return files


def _add_gate_writes(figures: Figures, output: str) -> Figures:
    """A load of the drop-in has queues named by its last word, which count for themselves."""
    for load in [load for load in figures if load.startswith("drop-in: ")]:
        rows = [line.split() for line in output.splitlines()
                if line.startswith(f"queue: {load.split()[-1]} ")]
        figures[load]["kws"]["shared_writes"] += (sum(int(row[8]) for row in rows) /
                                                  sum(int(row[3]) for row in rows))
    return figures


def _boot(kernel: Kernel, name: str, commands: str, cpus: int = CPUS,
          extra: Mapping[str, Path] = {}) -> Figures:
    output = _output(kernel, name, commands, cpus, extra)
    return _add_gate_writes(samples.parse(output), output)


def _output(kernel: Kernel, name: str, commands: str, cpus: int, extra: Mapping[str, Path]) -> str:
    files = {**build.modules(kernel, MODULES), **extra}
    host.say(f"measuring {name}")
    outcome = guest.run(kernel, f"bench-{name}", "insmod kws.ko\n" + commands, files, 1200, cpus)
    if outcome.problems:
        raise host.Failure("\n".join(outcome.problems))
    return outcome.output


def _programs() -> Path:
    host.need(USER_TOOLS)
    directory = build.mirror("host") / "bench/user"
    build.make("building the benchmarks of user space", directory, [])
    return directory


def _kernel() -> tuple[str, Figures]:
    kernel = kernels.default()
    return guest.describe(kernel, CPUS), _boot(kernel, "kernel",
                                               script(11, os.environ.get("LOADS", "")))


def _device() -> tuple[str, Figures]:
    kernel = kernels.default()
    extra = {f"kws/{name}": _programs() / name for name in ("batches", "commands.sh")}
    return guest.describe(kernel, CPUS), _boot(
        kernel, "device", "insmod kws_ops.ko\nbatches 7\ncommands.sh 5\n",
        extra=extra | userland.references(kernel))


def _crypt() -> tuple[str, Figures]:
    kernel = kernels.default()
    extra = {"kws/dm.sh": host.CHECKOUT / "selftests/dm.sh",
             "kws/speed.sh": host.CHECKOUT / "bench/user/crypt_speed.sh"}
    return guest.describe(kernel, CPUS), _boot(
        kernel, "crypt", "speed.sh 5\n",
        extra=extra | userland.references(kernel) | userland.storage(kernel))


def _modules() -> tuple[str, Figures]:
    kernel = kernels.default()
    names = [name for name in CLIENTS if re.search(os.environ.get("LOADS", ""), name)]
    build.modules(kernel, MODULES)
    return guest.describe(kernel, CPUS), _boot(
        kernel, "modules", f"modules_speed.sh 5 {' '.join(names)}\n",
        extra={**module_files(kernel, names),
               **userland.kernel_modules(kernel, ["null_blk"], "modules/null")})


def _test_workqueue() -> tuple[str, Figures]:
    """The kernel's own benchmark: a thread on each CPU submits an item, waits, and repeats."""
    kernel = kernels.uml()
    build.modules(kernel, MODULES)
    module = convert.Module(kernels.newest_source() / "lib", "test_workqueue")
    builds = {f"kws/{name}/test_workqueue.ko": convert.make(kernel, module, name == "converted")[0]
              for name in ("converted", "stock")}
    script = (host.CHECKOUT / "bench/user/test_workqueue.sh").read_text()
    return guest.describe(kernel, CPUS), _boot(kernel, "test_workqueue", script, extra=builds)


def _forks() -> tuple[str, Figures]:
    kernel = kernels.uml()
    return guest.describe(kernel, CPUS), _boot(kernel, "forks", script(11, "forks"))


def _peers() -> tuple[str, Figures]:
    peers = _programs() / "peers"
    host.say("measuring peers")
    return f"user space on {host.cpu_model()}", samples.parse(host.output([peers, "5"]))


def _scaling() -> dict[int, Figures]:
    return {cpus: _boot(kernels.default(), f"scaling-{cpus}", script(5, SCALED_LOADS, "engines=1"),
                        cpus) for cpus in SCALES}


def _plot_kernel(figures: Figures) -> None:
    def gain(load: str) -> float:
        engines = figures[load]
        return min(got["wall_ns"] for name, got in engines.items()
                   if "workqueue" in name) / engines["kws"]["wall_ns"]

    if all(load in figures for load in HEADLINES):
        plot.bars(OUT / "headlines.svg", "times the speed of the better workqueue",
                  {load.removeprefix("empty: "): gain(load) for load in HEADLINES})
    if sizes := [load for load in figures if load.startswith("size: ")]:
        plot.bars(OUT / "sizes.svg", "times the speed of the better workqueue",
                  {load.removeprefix("size: "): gain(load) for load in sizes})


def _report_scaling(scaling: dict[int, Figures]) -> None:
    print("\n== Counts for one item, by CPUs")
    for load in scaling[CPUS]:
        series = {name: {cpus: scaling[cpus][load]["kws"][name] for cpus in SCALES}
                  for name in COUNTS}
        print(f"\n{load:28}" + "".join(f"{cpus:>9}" for cpus in SCALES))
        for name, counts in series.items():
            print(f"  {name:26}" + "".join(f"{count:9.4f}" for count in counts.values()))
        if "children" in load:
            plot.lines(OUT / "scaling.svg", "for one item of a tree", series)


def _given(name: str) -> Figures:
    try:
        return samples.parse(Path(name).read_text(errors="replace"))
    except OSError as error:
        raise host.Failure(f"cannot read {name}: {error.strerror}") from None


def main() -> None:
    only, given = os.environ.get("ONLY", ""), os.environ.get("SAMPLES", "")
    parts = {"kernel": _kernel, "device": _device, "crypt": _crypt, "modules": _modules,
             "test_workqueue": _test_workqueue, "forks": _forks, "peers": _peers}
    count = 1 if given else host.repeats("BOOTS")
    if given:
        parts, only = {"kernel": lambda: (given, _given(given))}, "kernel"
    if not any(re.search(only, name) for name in [*parts, "scaling"]):
        raise host.Failure(f"ONLY={only} matches none of {', '.join(parts)} and scaling")
    host.need(plot.TOOLS)
    OUT.mkdir(parents=True, exist_ok=True)

    results: dict[str, object] = {}

    def keep(name: str, result: object) -> None:
        results[name] = result
        (OUT / "results.json").write_text(json.dumps(results, indent=1) + "\n")

    # The parts take turns, so that the boots of one meet the host at different times.
    boots: dict[str, list[Figures]] = {name: [] for name in parts if re.search(only, name)}
    for name in [*boots] * count:
        where, figures = parts[name]()
        boots[name].append(figures)
        figures = samples.across(boots[name])
        keep(name, {"where": where, "loads": figures, "boots": boots[name]})
        if len(boots[name]) < count:
            continue
        ranges = f" Ranges are over {count} boots." if count > 1 else ""
        print(f"\n== {where}\nMedians of interleaved rounds. A ratio is of times, to the "
              f"first row's.{ranges}\n{samples.table(figures)}", flush=True)
        if name == "kernel":
            _plot_kernel(figures)
    if re.search(only, "scaling"):
        scaling = _scaling()
        keep("scaling", scaling)
        _report_scaling(scaling)
    print(f"\nThe plots and results.json are in {OUT}.")
