# SPDX-License-Identifier: GPL-2.0
"""make test: which test programs run in which guests."""

import dataclasses
import functools
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Mapping, Sequence

import build
import guest
import host
import kernels
import ktap
import litmus
from kernels import Kernel

MARK = "#### "


@dataclasses.dataclass(frozen=True)
class Boot:
    name: str
    # Commands that print KTAP. Each loads and unloads the modules that it needs.
    programs: Sequence[str]
    cpus: int = 2
    options: Sequence[str] = ()
    warns: bool = False
    extra_seconds: int = 0
    echo: bool = False


# A kernel's name, how to get it, and its boots.
Plan = Sequence[tuple[str, Callable[[], Kernel], Sequence[Boot]]]

# Rings that grow all the time, and no watchdog to paper over a lost wake-up.
BARE = "contracts.sh bare ring_slots=2 watchdog_ms=3600000"

COMMON = [
    Boot("contracts", ["contracts.sh quiet"]),
    Boot("bare", [BARE], cpus=4),
    Boot("misuse", ["contracts.sh misuse"], warns=True),
    Boot("device", [*(f"device.sh {name}_test" for name in ("ioctl", "item", "batch")),
                    "kwsctl.sh"]),
    Boot("torture", ["torture.sh 15"], cpus=4),
    Boot("reload", ["reload.sh"]),
    Boot("system", ["contracts.sh late watchdog_ms=3600000", "contracts.sh hotplug",
                    "contracts.sh freezer", "device.sh freezer_test"],
         cpus=4, options=["maxcpus=2"]),
]
DEBUG = [
    Boot("kunit", ["kunit.sh"], cpus=4, options=["kunit.enable=1"]),
    Boot("reclaim", ["contracts.sh reclaim"]),
    *(Boot(f"lockdep{n}", [f"contracts.sh lockdep{n}"], warns=True) for n in range(1, 6)),
]
STOCK = [
    Boot("large", ["large.sh"]),
    Boot("isolated", ["contracts.sh isolated"], cpus=4, options=["isolcpus=2", "nohz_full=3"]),
]


@functools.cache
def _files(kernel: Kernel) -> dict[str, Path]:
    harness = kernels.source() / "tools/testing/selftests"
    files = build.modules(kernel, ["selftests/workloads", "selftests/contracts",
                                   "selftests/torture",
                                   *["kunit"] * (kernel.name == "debug")])
    tests = host.CHECKOUT / "build" / kernel.name / "selftests"
    build.make("building the test programs", tests / "device", [f"HARNESS={harness}"])
    for path in [*tests.glob("*.sh"), *tests.glob("device/*_test")]:
        files[f"kws/{path.name}"] = path
    files["kws/ktap_helpers.sh"] = harness / "kselftest/ktap_helpers.sh"
    files["kws/gnu-sha256sum"] = Path(host.which("sha256sum") or "sha256sum")
    return files


def _boot(kernel: Kernel, boot: Boot, seed: int) -> ktap.Tally:
    name = f"{kernel.name}-{boot.name}"
    cases = re.sub(r"[^\w|]", "", os.environ.get("CASES", ""))
    script = f"export SEED={seed} CASES='{cases}'\n"
    script += "".join(f"echo '{MARK}{program}'\n{program}\n" for program in boot.programs)
    start = time.monotonic()
    outcome = guest.run(kernel, name, script, _files(kernel),
                        int(os.environ.get("TIME_LIMIT", 600)) + boot.extra_seconds, boot.cpus,
                        boot.options, warns=boot.warns, echo=boot.echo)

    total = ktap.Tally()
    for section in outcome.output.split(MARK)[1:]:
        tally = ktap.count(section)
        total.passed += tally.passed
        total.skips += tally.skips
        total.failures += [f"{section.splitlines()[0]}: {line}" for line in tally.failures]
    if outcome.problems:
        total.failures.append("\n".join([*outcome.output.splitlines()[-15:], *outcome.problems]))
    return _report(name, total, start)


def _report(name: str, tally: ktap.Tally, start: float) -> ktap.Tally:
    print(f"{'FAIL' if tally.failures else 'ok':4} {name}: {tally.passed} tests passed "
          f"in {time.monotonic() - start:.0f} s", *tally.skips, *tally.failures,
          sep="\n     ", file=sys.stderr, flush=True)
    return tally


def _runner() -> ktap.Tally:
    done = subprocess.run([sys.executable, "-B", "-m", "unittest", "-v", "test_runner"],
                          cwd=Path(__file__).parent, text=True, capture_output=True)
    return ktap.Tally(done.stderr.count("... ok\n"), [done.stderr] if done.returncode else [])


def _explore() -> ktap.Tally:
    directory = build.mirror("host") / "selftests/explore"
    build.make("building the explorer", directory, [])
    done = subprocess.run([directory / "explore"], text=True, capture_output=True)
    return ktap.count(done.stdout)


def _stock(series: str) -> Kernel:
    if kernel := kernels.stock(series):
        return kernel
    raise host.Failure(f"apt offers no Debian {series} kernel here")


def _run(plan: Plan, checks: Mapping[str, Callable[[], ktap.Tally]], at_once: int = 2) -> None:
    only = os.environ.get("ONLY", "")
    seed = int(os.environ.get("SEED") or random.randrange(1, 1 << 31))
    host.say(f"the random seed is SEED={seed}")

    jobs: list[Callable[[], ktap.Tally]] = []
    for name, find, boots in plan:
        if chosen := [boot for boot in boots if re.search(only, f"{name}-{boot.name}")]:
            kernel = find()
            _files(kernel)
            jobs += [functools.partial(_boot, kernel, boot, seed) for boot in chosen]
    tallies = []
    for name, check in checks.items():
        if re.search(only, name):
            start = time.monotonic()
            tallies.append(_report(name, check(), start))
    if not jobs and not tallies:
        raise host.Failure(f"ONLY={only} matches no test run")

    # Much of a boot keeps only one CPU busy.
    with ThreadPoolExecutor(at_once) as pool:
        tallies += pool.map(lambda job: job(), jobs)
    failed = sum(len(tally.failures) for tally in tallies)
    print(f"{sum(tally.passed for tally in tallies)} passed, {failed} failed")
    if failed:
        sys.exit(1)


PLAN: Plan = [("debug", kernels.debug, DEBUG + COMMON), ("stock", kernels.default, STOCK + COMMON)]
CHECKS = {"runner": _runner, "litmus": litmus.check, "explore": _explore}


def main() -> None:
    _run(PLAN, CHECKS)


def main_all() -> None:
    _run([*PLAN,
          ("stock-6.1", lambda: _stock("6.1"), COMMON),
          ("stock-6.12-rt", lambda: _stock("6.12-rt"), COMMON),
          ("kcsan", kernels.kcsan, COMMON),
          # It has neither hotplug nor suspend.
          ("uml", kernels.uml, [boot for boot in COMMON if boot.name != "system"])], CHECKS)


def main_torture() -> None:
    seconds = round(60 * float(os.environ.get("MINUTES") or 5))
    boots = [Boot(f"torture-{cpus}", [f"torture.sh {seconds}"], cpus, extra_seconds=seconds,
                  echo=True) for cpus in (2, 4, 8)]
    _run([("debug", kernels.debug, boots)], {}, at_once=len(boots))
