# SPDX-License-Identifier: GPL-2.0
"""The runner's verdicts: whatever is not plainly a pass must fail."""

import contextlib
import io
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from bench.report import samples
from scripts.checks import kselftest, ktap, mutate, results
from scripts.vm import debian, guest, host, kernel_log, kernels, qemu

WARNING = ["------------[ cut here ]------------", "kws: wrong", "WARNING: CPU: 0 PID: 1",
           "---[ end trace 0000000000000000 ]---"]


def problems(*lines):
    log = "".join(f"<4>[    1.000000] {line}\r\n" for line in ["kws-test: start", *lines])
    return kernel_log.problems(log)


class Log(unittest.TestCase):
    def test_log_without_levels_fails(self):
        self.assertTrue(kernel_log.problems("kws-test: start\n"))

    def test_clean(self):
        self.assertEqual(problems("kws: loading out-of-tree module taints kernel."), [])

    def test_undeclared(self):
        self.assertEqual(problems(*WARNING), ["\n".join(WARNING)])
        self.assertEqual(problems("anything else"), ["anything else"])

    def test_declared(self):
        self.assertEqual(problems("kws-test: expect: kws: wrong", *WARNING), [])

    def test_declared_once_logged_twice(self):
        self.assertEqual(len(problems("kws-test: expect: kws: wrong", *WARNING, *WARNING)), 1)

    def test_declared_and_missing(self):
        self.assertEqual(problems("kws-test: expect: x"), ["the kernel did not log: x"])

    def test_allowed(self):
        self.assertEqual(problems("kws-test: allow: x", "kws-test: allow: y", "x", "x"), [])
        self.assertEqual(len(problems("kws-test: allow: kws: wrong", *WARNING)), 1)

    def test_line_that_is_cut_short_counts_once(self):
        cut = "kws-test: expect: k\r\n** replaying previous printk message **"
        self.assertEqual(problems(cut, "kws-test: expect: kws: wrong", *WARNING), [])

    def test_no_start(self):
        self.assertTrue(kernel_log.problems(""))


class Results(unittest.TestCase):
    def count(self, *lines):
        tally = ktap.count("\n".join(["TAP version 13", "1..2", "ok 1 a", *lines]))
        return tally.passed, len(tally.failures), len(tally.skips)

    def test_pass_and_fail(self):
        self.assertEqual(self.count("ok 2 b"), (2, 0, 0))
        self.assertEqual(self.count("not ok 2 b"), (1, 1, 0))

    def test_cut_short(self):
        self.assertEqual(self.count(), (1, 1, 0))
        self.assertTrue(ktap.count("").failures)

    def test_skips(self):
        self.assertEqual(self.count("ok 2 b # SKIP needs lockdep"), (1, 0, 1))
        self.assertEqual(self.count("ok 2 b # SKIP"), (1, 1, 0))


class Kselftests(unittest.TestCase):
    def failures(self, case, verdict):
        return len(kselftest.count("\n".join([
            "TAP version 13", "1..1", "# selftests: kws: a.sh", "# TAP version 13", "# 1..1",
            f"# {case}", verdict])).failures)

    def test_pass(self):
        self.assertEqual(self.failures("ok 1 a", "ok 1 selftests: kws: a.sh"), 0)

    def test_failed_case_or_exit_code(self):
        self.assertEqual(self.failures("not ok 1 a", "ok 1 selftests: kws: a.sh"), 1)
        self.assertEqual(self.failures("ok 1 a", "not ok 1 selftests: kws: a.sh # exit=1"), 1)
        self.assertEqual(self.failures("ok 1 a", ""), 1)

    def test_any_skip_fails(self):
        self.assertTrue(self.failures("ok 1 a # SKIP needs fio", "ok 1 selftests: kws: a.sh"))
        self.assertTrue(self.failures("ok 1 a", "ok 1 selftests: kws: a.sh # SKIP"))

    def test_exit_codes(self):
        with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
            shutil.copy(host.CHECKOUT / "selftests/lib.sh", scratch)
            shutil.copy(kernels.ktap_helpers(), scratch)
            script = Path(scratch, "a.sh")
            script.write_text('#!/bin/sh\n. ./lib.sh\ntmp=$PWD\ngood() { :; }\n'
                              'bad() { (exit 4); :; }\nlacks() { needs /missing fio; }\n'
                              'eval "$1"\n')
            script.chmod(0o755)
            for command, status, text in [
                    ("run_tests good lacks", 0, "ok 2 lacks # SKIP needs fio"),
                    ("run_tests bad good", 1, "not ok 1 bad"),
                    ("needs_programs no-such", 4, "1..0 # SKIP needs the program no-such"),
                    ("run_each lacks true", 0, ""), ("run_each false true lacks", 1, ""),
                    ("run_each lacks lacks", 4, "")]:
                done = subprocess.run([script, command], cwd=scratch, text=True,
                                      capture_output=True)
                self.assertEqual(done.returncode, status, command)
                self.assertIn(text, done.stdout)

    def test_count_of_items_that_kws_ran_is_asserted(self):
        script = """. selftests/wq_lib.sh; tmp=$1
            new_log() { echo 'kws_wq: destroyed: q kws 5'; }
            cat() { case $1 in /sys/*) ;; *) command cat "$@" ;; esac; }
            kws_ran q "$2"; echo went on"""
        for wanted, goes_on in (("5", True), ("6", False)):
            with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
                done = subprocess.run(["sh", "-ec", script, "sh", scratch, wanted],
                                      cwd=host.CHECKOUT, text=True, capture_output=True)
            self.assertEqual("went on" in done.stdout, goes_on, done.stderr)


class Samples(unittest.TestCase):
    def test_a_ratio_never_mixes_boots(self):
        boots = [samples.parse(f"\tload\tkws\t1\t{ours}\n\tload\tpeer\t1\t{theirs}\n")
                 for ours, theirs in ((10, 80), (20, 40), (100, 300))]
        peer = samples.across(boots)["load"]["peer"]
        self.assertEqual([peer[name] for name in ("min_ns", "wall_ns", "max_ns")], [40, 80, 300])
        self.assertIn(" 3.00 (2.00-8.00)", samples.table(samples.across(boots)))


class Mutants(unittest.TestCase):
    """make mutate would find these too, but only after half an hour."""

    def test_each_applies_once(self):
        self.assertEqual([mutant.name for mutant in mutate.read()
                          if (host.CHECKOUT / mutant.file).read_text().count(mutant.old) != 1], [])

    def test_each_names_tests(self):
        tests = "".join(name + (host.CHECKOUT / name).read_text()
                        for name in host.source_files("selftests/*"))
        self.assertEqual([case for mutant in mutate.read() for case in mutant.cases.split("|")
                          if case.removeprefix("kws_unbound_") not in tests], [])


class Catches(unittest.TestCase):
    PANIC = "Oops: int3\nModules linked in: kws(OE)\nRIP: 0010:__schedule+0x1/0x20\nKernel panic"

    def judge(self, *failures):
        runs = [subprocess.CompletedProcess([], 0, f"1 passed, {int(bool(text))} failed", text)
                for text in failures]
        with mock.patch.object(mutate, "_test", side_effect=runs), \
                mock.patch.object(mutate, "_unbroken_seconds", return_value=1):
            return mutate.judge(Path(), mutate.read()[0], 100)[0]

    def test_failed_test(self):
        self.assertEqual(self.judge("a.sh: not ok 1 a"), "caught")

    def test_crash_in_kws(self):
        self.assertEqual(self.judge("BUG: KASAN\n kws_steal.cold+0x1f/0x90 [kws]\n"), "caught")

    def test_crash_elsewhere_must_come_again(self):
        self.assertEqual(self.judge(self.PANIC, ""), "MISSED")
        self.assertEqual(self.judge(self.PANIC + "\n ? kws_steal+0x1f/0x90 [kws]", ""), "MISSED")
        self.assertEqual(self.judge(self.PANIC, self.PANIC), "caught")


class Summary(unittest.TestCase):
    def test_ends_with_names_and_logs(self):
        with contextlib.redirect_stderr(io.StringIO()):
            ended = [results.run("runner-bad", lambda: ktap.Tally(2, ["not ok 3 c\nand why"])),
                     results.run("runner-good", lambda: ktap.Tally(5))]
        log = host.LOGS / "runner-bad.failures"
        self.assertEqual(results.summary(ended).splitlines(),
                         ["FAILED runner-bad", "    not ok 3 c", f"    see {log}",
                          "7 passed, 1 failed"])
        self.assertEqual(log.read_text(), "not ok 3 c\nand why\n")
        log.unlink()


class Emulator(unittest.TestCase):
    def test_old_one_is_refused(self):
        with mock.patch.object(qemu, "version", return_value=(7, 2)), \
                mock.patch.object(debian.Archive, "cached", side_effect=host.Failure("none")), \
                self.assertRaisesRegex(host.Failure, "please install QEMU 8.1"):
            qemu.command.__wrapped__("x86_64", emulated=True)


class Guest(unittest.TestCase):
    def test_failed_script(self):
        outcome = guest.run(kernels.default(), "runner-false", "echo here; false", {}, 300)
        self.assertEqual(outcome.output, "here\n")
        self.assertIn("the success token did not arrive", outcome.problems)

    def test_clock_rate_is_the_hosts(self):
        outcome = guest.run(kernels.default(), "runner-clock", "cat /proc/cpuinfo", {}, 300, 1)
        theirs, ours = (re.findall(r"(?m)^bogomips\s*: (.+)$", text)
                        for text in (outcome.output, Path("/proc/cpuinfo").read_text()))
        self.assertTrue(theirs)
        # Only an x86 host has the line.
        self.assertAlmostEqual(float(theirs[0]), float((ours or theirs)[0]), delta=0.05)

    def test_kernel_may_patch_code_that_another_cpu_runs(self):
        """Without kws. QEMU 7.2 fails this with "Oops: int3"."""
        script = """
            echo "<4>kws-test: allow: Scheduler tracepoints" >/dev/kmsg
            taskset 2 sh -c 'yes | dd bs=64 of=/dev/null' &
            taskset -p 1 $$
            for round in $(seq 100); do
                echo 1 >/sys/kernel/tracing/events/sched/enable
                echo 0 >/sys/kernel/tracing/events/sched/enable
            done
            kill $!
        """
        outcome = guest.run(kernels.default(), "runner-patch", script, {}, 300)
        self.assertEqual(outcome.problems, [])

    def test_hang(self):
        outcome = guest.run(kernels.default(), "runner-hang", "sleep 1000", {}, 2)
        self.assertIn("the guest was still running after 2 s", outcome.problems)
