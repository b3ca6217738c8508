# SPDX-License-Identifier: GPL-2.0
"""A user's module in a guest.

make try builds it as it is and converted, and shows what kws makes of it. make run builds a client
of kws, and shows what it logs.
"""

import dataclasses
import graphlib
import os
import re
import statistics
from pathlib import Path

from scripts.vm import build, convert, guest, host, kernels, userland
from scripts.vm.kernels import Kernel

SCRIPT = Path(__file__).with_name("try.sh")
ROUNDS = 3
REASONS = {
    "per_cpu": "it is per-CPU; if the CPU is only a hint, try UNPIN=1",
    "ordered": "it is ordered",
    "max_active_1": "its max_active is 1",
    "bh": "its items run in softirq context",
    "unconverted": "a module that is not converted links to this one",
    "sleepers": "it is per-CPU, and too many of its callbacks slept at once",
    "tuned": "its files in sysfs were changed",
    "bypass": "it matches kws_wq's parameter bypass",
}
USAGE = "make try MODULE=<directory, or a path in the kernel's source> [RUN=<script>] [UNPIN=1]"


def _find(usage: str) -> convert.Module:
    given = os.environ.get("KWS_TRY_MODULE", "")
    if not given:
        raise host.Failure(f"which module? {usage}")
    unpin = os.environ.get("UNPIN", "") not in ("", "0", "n")
    for root in (lambda: Path(), kernels.source):
        path = root() / Path(given).expanduser()
        module = convert.at(path, unpin)
        makefile = module.directory / "Makefile"
        if path.exists() or (module.directory / f"{module.name}.c").is_file() or (
                makefile.is_file() and f"{module.name}.o" in makefile.read_text().split()):
            return module
    raise host.Failure(f"{given} is neither here nor in the kernel's source. {usage}")


def _script() -> dict[str, Path]:
    given = os.environ.get("KWS_TRY_RUN")
    if not given:
        return {}
    path = Path(given).expanduser()
    if not path.is_file() or not os.access(path, os.R_OK):
        raise host.Failure(f"cannot read the script {given}")
    if b"\r" in path.read_bytes():
        raise host.Failure(f"{given} has CR or CRLF line ends, which the guest's shell cannot read")
    return {"try/run": path}


def _files(kernel: Kernel, builds: dict[str, list[Path]]) -> dict[str, Path]:
    """Each build's modules, numbered in the order of loading, and what they need."""
    needs = {path.stem.replace("-", "_"): convert.depends(path)
             for path in next(iter(builds.values()))}
    order = list(graphlib.TopologicalSorter(needs).static_order())
    files = {f"try/{name}/{order.index(path.stem.replace('-', '_')):03}/{path.name}": path
             for name, paths in builds.items() for path in paths}
    wanted = [name for name in [*order, *userland.STORAGE_MODULES]
              if name.replace("-", "_") not in {*needs, "dm_crypt"}
              and userland.has_module(kernel, name)]
    return files | userland.kernel_modules(kernel, wanted, "modules/try")


def _report_queues(output: str, ran_script: bool) -> None:
    queues: dict[tuple[str, str, str], int] = {}
    for line in re.findall(r"(?m)^queue: (.*)$", output):
        name, server, run, *_, note = line.split()
        queues[name, server, note] = queues.get((name, server, note), 0) + int(run)
    if not queues:
        print("\nThe module made no queue. The system's queues stay with the kernel." +
              "\nIf it makes its own later, give RUN= a script that uses it." * (not ran_script))
        return
    print(f"\n{'queue':28} served by")
    for (name, server, note), count in queues.items():
        print(f"{name:28} " + (f"kws, which ran {count} items" if server == "kws" else
                               f"the kernel, because {REASONS.get(note, note)}"))


def _report_times(output: str) -> None:
    times = {name: [float(end) - float(start) for start, end in
                    re.findall(rf"(?m)^time: {name} (\S+) (\S+)$", output)]
             for name in ("stock", "converted")}
    print(f"\n{'seconds for the script':28}{'stock':>10}{'converted':>11}")
    for number, (stock, converted) in enumerate(zip(*times.values()), 1):
        print(f"{f'round {number}':28}{stock:10.2f}{converted:11.2f}")
    stock, converted = (statistics.median(seconds) for seconds in times.values())
    print(f"{'median':28}{stock:10.2f}{converted:11.2f}" +
          (f"   {stock / converted:.2f} times the speed" if converted else ""))


def main() -> None:
    module, script = _find(USAGE), _script()
    kernel = kernels.default()
    files = build.modules(kernel)
    builds = {"stock": convert.make(kernel, module, False),
              "converted": convert.make(kernel, module, True)}
    tools = userland.programs(userland.STORAGE) if script else {}
    host.say(f"booting {guest.describe(kernel, 2)}")
    outcome = guest.run(kernel, "try", f"set -- {ROUNDS}\n{SCRIPT.read_text()}",
                        files | _files(kernel, builds) | script | tools,
                        int(os.environ.get("TIME_LIMIT", 900)), warns=True)
    print(*(line for line in outcome.output.splitlines()
            if not line.startswith(("queue: ", "time: "))), sep="\n")
    _report_queues(outcome.output, bool(script))
    if outcome.problems:
        raise host.Failure("\n".join(outcome.problems))
    if script:
        _report_times(outcome.output)


def main_run() -> None:
    module = dataclasses.replace(_find("make run MODULE=<directory> [RUN=<script>]"), client=True)
    script, kernel = _script(), kernels.default()
    files = build.modules(kernel) | _files(kernel, {"client": convert.make(kernel, module, True)})
    host.say(f"booting {guest.describe(kernel, 2)}")
    outcome = guest.run(kernel, "run", SCRIPT.with_name("run.sh").read_text(),
                        files | script, int(os.environ.get("TIME_LIMIT", 120)), warns=True)
    print(outcome.output, end="")
    if outcome.problems:
        raise host.Failure("\n".join(outcome.problems))
