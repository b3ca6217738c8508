# SPDX-License-Identifier: GPL-2.0
"""make mutate: break a copy of the checkout in one way at a time, and see a test fail."""

import contextlib
import dataclasses
import functools
import os
import queue
import re
import shutil
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.vm import guest, host

MUTANTS = Path(__file__).with_name("mutants.txt")
# A broken guest mostly waits for its time limit.
AT_ONCE = len(os.sched_getaffinity(0)) + 1
# A guest hangs if it takes this long, and that many times what it takes unbroken.
HANG_SECONDS = 100
HANG_FACTOR = 2
# A test has failed, or the kernel reports a fault in kws's code or with it in the call trace.
SIGN = re.compile(r"not ok \d+ (?!selftests:).*|kws_contracts: .*"
                  r"|\S* (EXPECTATION|ASSERTION) FAILED"
                  r"|(?<!\? )(?<![\w.])\w[\w.]*\+0x\w+/0x\w+ \[kws\w*\]")

_checkout_lock = threading.Lock()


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


def _test(checkout: Path, boot: str, cases: str,
          seconds: int) -> "subprocess.CompletedProcess[str]":
    command = ["make", "-s", "test-all", f"ONLY=^{boot}$", f"CASES={cases}",
               f"TIME_LIMIT={seconds}"]
    with subprocess.Popen(command, cwd=checkout, env=host.environment(), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        while not guest.stopping:
            with contextlib.suppress(subprocess.TimeoutExpired):
                stdout, stderr = child.communicate(timeout=1)
                return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)
        child.terminate()
        child.communicate()
    raise host.Failure("stopped")


@functools.cache
def _unbroken_seconds(boot: str, cases: str) -> int:
    done = _test(host.CHECKOUT, boot, cases, 900)
    if done.returncode:
        raise host.Failure(f"{boot} fails without a break:\n{done.stderr}")
    return max(map(int, re.findall(r"tests passed in (\d+) s", done.stderr)))


def judge(copy: Path, mutant: Mutant, seconds: int, again: bool = False) -> tuple[str, str]:
    done = _test(copy, mutant.boot, mutant.cases, seconds)
    totals = re.search(r"^\d+ passed, (\d+) failed$", done.stdout, re.MULTILINE)
    if not totals:
        host.say("\n".join(line for line in done.stderr.splitlines() if "error" in line))
        return "BROKEN", ""
    if not int(totals[1]):
        return "MISSED", "it failed once, with no sign of the break" * again
    if sign := SIGN.search(done.stderr):
        return "caught", sign[0][:60]
    # Any other failure proves nothing by itself: the run may be wrong, the host slow, or the guest
    # may have crashed for a reason of its own.
    with _checkout_lock:
        unbroken = _unbroken_seconds(mutant.boot, mutant.cases)
    if "the guest was still running" not in done.stderr:
        return ("caught", "it fails twice") if again else judge(copy, mutant, seconds, True)
    if seconds < HANG_FACTOR * unbroken:
        return judge(copy, mutant, HANG_FACTOR * unbroken, again)
    return "caught", f"no end in {seconds} s; unbroken, {unbroken} s"


def _verdict(copies: "queue.SimpleQueue[Path]", mutant: Mutant) -> tuple[str, str]:
    """And the first sign of the break."""
    copy = copies.get()
    file = copy / mutant.file
    source = file.read_text()
    try:
        if source.count(mutant.old) != 1:
            return "STALE", ""
        file.write_text(source.replace(mutant.old, mutant.new))
        return judge(copy, mutant, HANG_SECONDS)
    finally:
        file.write_text(source)
        copies.put(copy)


def main() -> None:
    mutants = [mutant for mutant in read() if re.search(os.environ.get("ONLY", ""), mutant.name)]
    copies: "queue.SimpleQueue[Path]" = queue.SimpleQueue()
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        for copy in (Path(scratch, str(n)) for n in range(AT_ONCE)):
            shutil.copytree(host.CHECKOUT, copy, ignore=shutil.ignore_patterns(".git", "build"))
            copies.put(copy)
        for mutant, (verdict, sign) in zip(
                mutants, pool.map(functools.partial(_verdict, copies), mutants)):
            verdicts.append(verdict)
            print(f"{verdict:7}{mutant.name:72} {sign}", flush=True)
    print(f"{verdicts.count('caught')} of {len(verdicts)} caught")
    if set(verdicts) != {"caught"}:
        raise host.Failure("not every break was noticed")
