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
from typing import Sequence

import build
import guest
import host
import kernels
import ktap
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


# Rings that grow all the time, and no watchdog to paper over a lost wake-up.
BARE = "contracts.sh bare ring_slots=2 watchdog_ms=3600000"

COMMON = [
    Boot("contracts", ["contracts.sh quiet"]),
    Boot("bare", [BARE], cpus=4),
    Boot("misuse", ["contracts.sh misuse"], warns=True),
    Boot("device", [*(f"device.sh {name}_test" for name in ("ioctl", "item", "batch")),
                    "kwsctl.sh"]),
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
                        int(os.environ.get("TIME_LIMIT", 600)), boot.cpus, boot.options,
                        warns=boot.warns)

    total = ktap.Tally()
    for section in outcome.output.split(MARK)[1:]:
        tally = ktap.count(section)
        total.passed += tally.passed
        total.skips += tally.skips
        total.failures += [f"{section.splitlines()[0]}: {line}" for line in tally.failures]
    if outcome.problems:
        total.failures.append("\n".join([*outcome.output.splitlines()[-15:], *outcome.problems]))
    print(f"{'FAIL' if total.failures else 'ok':4} {name}: {total.passed} tests passed "
          f"in {time.monotonic() - start:.0f} s", *total.skips, *total.failures,
          sep="\n     ", file=sys.stderr, flush=True)
    return total


def _runner_tests() -> ktap.Tally:
    done = subprocess.run([sys.executable, "-B", "-m", "unittest", "-v", "test_runner"],
                          cwd=Path(__file__).parent, text=True, capture_output=True)
    print(done.stderr if done.returncode else "ok   runner", file=sys.stderr)
    return ktap.Tally(done.stderr.count("... ok\n"), ["the runner's tests"] * bool(done.returncode))


def main() -> None:
    only = os.environ.get("ONLY", "")
    seed = int(os.environ.get("SEED") or random.randrange(1, 1 << 31))
    host.say(f"the random seed is SEED={seed}")

    boots: list[tuple[Kernel, Boot]] = []
    for name, find, extra in [("debug", kernels.debug, DEBUG), ("stock", kernels.default, STOCK)]:
        if chosen := [boot for boot in extra + COMMON if re.search(only, f"{name}-{boot.name}")]:
            kernel = find()
            _files(kernel)
            boots += [(kernel, boot) for boot in chosen]
    tallies = [_runner_tests()] if re.search(only, "runner") else []
    if not boots and not tallies:
        raise host.Failure(f"ONLY={only} matches no test run")

    # Much of a boot keeps only one CPU busy.
    with ThreadPoolExecutor(2) as pool:
        tallies += pool.map(lambda job: _boot(job[0], job[1], seed), boots)
    failed = sum(len(tally.failures) for tally in tallies)
    print(f"{sum(tally.passed for tally in tallies)} passed, {failed} failed")
    if failed:
        sys.exit(1)
