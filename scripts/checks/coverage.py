# SPDX-License-Identifier: GPL-2.0
"""make coverage and make fuzz: which lines the tests reach, by the debug kernel's gcov."""

import base64
import dataclasses
import io
import json
import tarfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Sequence

from scripts.checks import ktap, results, suite
from scripts.vm import guest, host, kernels

GOAL = 90
MARK = "---- gcov"
# The files in debugfs claim to be empty, so they are copied before tar sees them.
DUMP = f"""cd /sys/kernel/debug/gcov
find . -path '*/kmod/*.gcda' | while read -r file; do
    mkdir -p "/tmp/gcov/${{file%/*}}" && cat "$file" >"/tmp/gcov/$file"
done
echo '{MARK}' && tar -C /tmp/gcov -cz . | base64 | sed 's/^/{guest.QUIET}/'
"""
BOOTS = ("contracts", "misuse", "device", "tools", "system", "reclaim", "cpuset", "wq",
         "wq-system", "wq-misuse", "wq-reclaim")

# By file and line, whether it ran.
Lines = dict[str, dict[int, bool]]


def _add(lines: Lines, output: str) -> None:
    """gcov wants each counter file beside its notes, where the guest's path puts it."""
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(output.split(MARK)[1]))) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            counters = Path("/", member.name)
            data = archive.extractfile(member)
            if not data or not counters.is_relative_to(host.CHECKOUT / "build/coverage"):
                raise host.Failure(f"the guest has counters for {counters}, which is not ours")
            counters.write_bytes(data.read())
            report = json.loads(host.output(["gcov", "--json-format", "--stdout", counters]))
            for file in report["files"]:
                name = Path(report["current_working_directory"], file["file"]).resolve()
                if name.is_relative_to(host.CHECKOUT / "kmod"):
                    known = lines[str(name.relative_to(host.CHECKOUT))]
                    for line in file["lines"]:
                        number = line["line_number"]
                        known[number] = known.get(number, False) or line["count"] > 0


def _measure(boots: Sequence[suite.Boot], seed: int, directory: str) -> float:
    """Prints the lines of that directory that the boots miss. Returns the percentage reached."""
    host.need(host.TRACE_TOOLS)
    kernel = dataclasses.replace(kernels.debug(), name="coverage", flags=("GCOV_PROFILE=y",))
    files = suite.files(kernel)
    outputs = []

    def run(boot: suite.Boot) -> ktap.Tally:
        tally, output = suite.run_boot(kernel, boot, files, seed, DUMP)
        outputs.append(output)
        return tally

    with ThreadPoolExecutor(2) as pool:
        ended = list(pool.map(lambda boot: results.run(boot.name, lambda: run(boot)), (
            dataclasses.replace(boot, name=f"coverage-{boot.name}") for boot in boots)))
    if any(result.tally.failures for result in ended):
        raise host.Failure(f"tests have failed\n{results.summary(ended)}")

    lines: Lines = defaultdict(dict)
    for output in outputs:
        _add(lines, output)
    lines = {name: known for name, known in lines.items() if name.startswith(directory)}
    for name, known in sorted(lines.items()):
        missed = " ".join(str(number) for number, ran in sorted(known.items()) if not ran)
        print(f"{name:28}{sum(known.values()):4} of {len(known):<4}{missed and 'not '}{missed}")
    ran = [ran for known in lines.values() for ran in known.values()]
    print(f"{sum(ran)} of {len(ran)} lines of {directory}: {100 * sum(ran) / len(ran):.1f}%")
    return 100 * sum(ran) / len(ran)


def main() -> None:
    if _measure([boot for boot in suite.DEBUG + suite.COMMON if boot.name in BOOTS], 1,
                "kmod/") < GOAL:
        raise host.Failure(f"that is below {GOAL}%")


def main_fuzz() -> None:
    seconds, seed = suite.seconds_wanted(), suite.choose_seed()
    host.say(f"the random seed is SEED={seed}")
    _measure([suite.Boot("fuzz", [f"device.sh fuzz_test {seconds}"], extra_seconds=seconds,
                         echo=True)], seed, "kmod/dev/")
