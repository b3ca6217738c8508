# SPDX-License-Identifier: GPL-2.0
"""make mutate: break a copy of the checkout in one way at a time, and see a test fail."""

import dataclasses
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import host

MUTANTS = host.CHECKOUT / "selftests/mutants.txt"


@dataclasses.dataclass
class Mutant:
    name: str
    file: str
    boot: str
    cases: str
    old: str
    new: str


def read() -> list[Mutant]:
    mutants = []
    for block in MUTANTS.read_text().split("\n\n")[1:]:
        name, where, *lines = block.splitlines()
        file, boot, cases = (where.split() + [""])[:3]
        old, new = ("\n".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        mutants.append(Mutant(name, file, boot, cases, old, new))
    return mutants


def _verdict(copy: Path, mutant: Mutant) -> tuple[str, str]:
    """And the first sign of the break."""
    file = copy / mutant.file
    source = file.read_text()
    if source.count(mutant.old) != 1:
        return "STALE", ""
    file.write_text(source.replace(mutant.old, mutant.new))
    done = subprocess.run(["make", "-s", "test", f"ONLY={mutant.boot}$", f"CASES={mutant.cases}",
                           f"TIME_LIMIT={50 if 'bare' in mutant.boot else 90}"],
                          cwd=copy, env=host.environment(), text=True, capture_output=True)
    file.write_text(source)
    totals = re.search(r"^\d+ passed, (\d+) failed$", done.stdout, re.MULTILINE)
    if not totals:
        host.say("\n".join(line for line in done.stderr.splitlines() if "error" in line))
        return "BROKEN", ""
    sign = re.search(r"not ok .*|BUG: .*|WARNING: .*|Kernel panic.*|the guest was still.*",
                     done.stderr)
    return "caught" if int(totals[1]) else "MISSED", sign[0][:60] if sign else ""


def main() -> None:
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        copy = Path(scratch, "kws")
        shutil.copytree(host.CHECKOUT, copy, ignore=shutil.ignore_patterns(".git", "build"))
        for mutant in read():
            if re.search(os.environ.get("ONLY", ""), mutant.name):
                verdict, sign = _verdict(copy, mutant)
                verdicts.append(verdict)
                print(f"{verdict:7}{mutant.name:58}{sign}", flush=True)
    print(f"{verdicts.count('caught')} of {len(verdicts)} caught")
    if set(verdicts) != {"caught"}:
        raise host.Failure("not every break was noticed")
