# SPDX-License-Identifier: GPL-2.0
"""make test and its siblings: which test programs run in which guests."""

import dataclasses
import functools
import os
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Mapping, Sequence

from scripts.checks import (drop_in, in_tree, kselftest, ktap, litmus, machine, manual, matrix,
                            package, readme, rebuild, release, results, tutorial)
from scripts.vm import build, clients, guest, host, kernel_log, kernels, userland
from scripts.vm.kernels import Kernel

MARK = "#### "


@dataclasses.dataclass(frozen=True)
class Boot:
    name: str
    # Kselftests, with their arguments.
    programs: Sequence[str]
    cpus: int = 2
    options: Sequence[str] = ()
    warns: bool = False
    extra_seconds: int = 0
    echo: bool = False
    # More files for the guest.
    extra: Callable[[Kernel], dict[str, Path]] = lambda kernel: {}


# A kernel's name, how to get it, and its boots.
Plan = Sequence[tuple[str, Callable[[], Kernel], Sequence[Boot]]]


def _device(*names: str) -> list[str]:
    return [f"device.sh {name}" for name in names]


OBSERVE = ("observe.sh sysfs_changes_a_pool sysfs_refuses_bad_values pool_names_stay_text "
           "debugfs_shows_what_blocks top_shows_load_and_depth")

COMMON = [
    Boot("contracts", ["contracts.sh quiet"]),
    Boot("tools", ["kwsctl.sh", "ops.sh", OBSERVE]),
    Boot("device", _device("ioctl_test", "item_test", "batch_test", "split_test", "stall_test",
                           "retry_test", "user_test", "cgroup_test", "fuzz_test 8")),
    Boot("system", ["contracts.sh late", "contracts.sh hotplug",
                    "contracts.sh freezer", *_device("freezer_test")],
         cpus=4, options=["maxcpus=2"]),
    Boot("torture", ["torture.sh 15 ledger_balances"], cpus=4),
    Boot("misuse", ["contracts.sh misuse"], warns=True),
    Boot("wq", ["contracts.sh wq-quiet"]),
    Boot("wq-family", ["wq_family.sh"]),
    Boot("wq-system", ["contracts.sh wq-hotplug", "contracts.sh wq-freezer"], cpus=4),
    Boot("wq-misuse", ["contracts.sh wq-misuse"], warns=True),
    Boot("wq-torture", ["torture.sh 15 drop_in_ledger_balances"], cpus=4),
]
# Linux 6.1 keeps its cpuset partitions from modules.
CPUSET = Boot("cpuset", ["cpuset.sh"])
# Slow on the debug kernel, where only make test-all runs them.
BARE = Boot("bare", ["contracts.sh bare", "contracts.sh wq-bare"], cpus=4)
LONG = [Boot("reload", ["reload.sh 200"]), BARE]
# A CPU that comes up late has no fair server, so a real-time task there starves all others.
LATE_CPUS = dataclasses.replace(BARE, name="bare-late", options=["maxcpus=1"])
KUNIT = Boot("kunit", ["kunit.sh"], cpus=4, options=["kunit.enable=1"])
DEBUG = [
    CPUSET,
    KUNIT,
    Boot("reclaim", ["contracts.sh reclaim", "reload.sh 10"]),
    *(Boot(f"lockdep{n}", [f"contracts.sh lockdep{n}"], warns=True) for n in range(1, 6)),
    Boot("wq-reclaim", ["contracts.sh wq-reclaim"]),
    *(Boot(f"wq-lockdep{n}", [f"contracts.sh wq-lockdep{n}"], warns=True) for n in range(1, 4)),
]
CRYPT = Boot("crypt", ["crypt.sh"], options=["mem=640M"], extra=userland.storage)
STOCK = [
    CRYPT,
    CPUSET,
    Boot("trace", ["observe.sh trace_agrees_with_the_counters trace_cmd_records"],
         extra=lambda kernel: userland.programs({"trace-cmd": "trace-cmd"})),
    Boot("large", ["large.sh file_past_4_gib verity_tree_of_three_levels", "contracts.sh large"]),
    Boot("compat", _device("ioctl_test32", "item_test32")),
    Boot("released", ["reload.sh 10", "observe.sh sysfs_changes_a_pool pool_names_stay_text "
                      "top_shows_load_and_depth"], extra=release.files),
    Boot("isolated", ["contracts.sh isolated", "contracts.sh wq-isolated"], cpus=4,
         options=["isolcpus=2", "nohz_full=3"]),
    Boot("wq-masked", ["contracts.sh wq-masked"], options=["workqueue.unbound_cpus=0"]),
]
# The kernel's own modules on kws. They are built from the source of one series.
WQ_CRYPT = Boot("wq-crypt", ["wq_crypt.sh fio_verifies fio_verifies_while_the_server_changes "
                             "disks_are_the_stock_modules queues_are_shown_by_name"],
                extra=clients.dm_crypt)
CLIENTS = [
    Boot("wq-swap", ["wq_crypt.sh swap_works_under_pressure"], options=["mem=768M"],
         extra_seconds=900, extra=clients.dm_crypt),
    Boot("wq-verity", ["wq_verity.sh corrupt_block_is_refused readers_get_the_data"],
         extra=clients.dm_verity),
    Boot("split", ["split.sh zram_verifies_requests_of_every_size "
                   "zram_stores_what_the_stock_module_does "
                   "zram_fails_a_write_past_its_memory_limit "
                   "verity_refuses_a_corrupt_block_anywhere_in_a_large_read"],
         extra_seconds=600, extra=clients.split_modules),
    Boot("split-swap", ["split.sh swap_on_zram_works_under_pressure"], options=["mem=768M"],
         extra_seconds=900, extra=clients.split_zram),
    Boot("wq-loop", ["wq_loop.sh"], extra=clients.loop),
    Boot("wq-btrfs", ["wq_btrfs.sh"], extra_seconds=900, extra=clients.btrfs),
    # WireGuard frees 65,000 routes in one RCU callback, which takes over 20 s under KASAN.
    Boot("wq-wireguard", ["wq_wireguard.sh"], extra_seconds=1800, extra=clients.wireguard,
         options=["watchdog_thresh=60", "rcupdate.rcu_cpu_stall_timeout=120"]),
]
# On the stock kernel, in make test-all.
RARE = [
    Boot("wq-large", ["contracts.sh wq-large"]),
    Boot("wq-nvme", ["wq_nvme.sh"], extra=clients.nvme),
    Boot("wq-xfs", ["wq_xfs.sh"], extra=clients.xfs),
    Boot("wq-raid", ["wq_raid.sh"], extra=clients.raid),
    Boot("wq-veritysetup", ["wq_verity.sh cryptsetup_verity_test_passes"], extra_seconds=1800,
         extra=clients.dm_verity_and_cryptsetup),
    # The debug kernel has neither error correction for dm-verity nor huge pages.
    Boot("split-rest", ["split.sh verity_corrects_blocks_at_both_ends_of_a_large_read "
                        "workers_help_to_swap_huge_pages"], extra=clients.split_modules),
    Boot("split-veritysetup", ["split.sh cryptsetup_verity_test_passes"], extra_seconds=1800,
         extra=clients.split_verity_and_cryptsetup),
    Boot("wq-cryptsetup", ["wq_crypt.sh cryptsetup_mode_test_passes"],
         extra=clients.dm_crypt_and_cryptsetup),
    Boot("released-rest", ["kwsctl.sh", "ops.sh", "crypt.sh"], options=CRYPT.options,
         extra=lambda kernel: userland.storage(kernel) | release.files(kernel)),
    Boot("huge", ["large.sh verity_tree_of_four_levels hundred_thousand_files"],
         extra_seconds=900),
    Boot("tracers", ["observe.sh perf_records bpftrace_counts"],
         extra=lambda kernel: userland.programs(userland.TRACERS)),
]


@functools.cache
def files(kernel: Kernel) -> dict[str, Path]:
    more = [name for name in ("fuse", "loop") if userland.has_module(kernel, name)]
    return kselftest.files(kernel) | build.borrowed(kernel, more) | userland.references(kernel)


def _boot_files(kernel: Kernel, boot: Boot) -> dict[str, Path]:
    """The boot's own files for kws/ go beside its programs."""
    return files(kernel) | {re.sub("^kws/", f"{kselftest.COLLECTION}/", name): path
                            for name, path in boot.extra(kernel).items()}


def _script(boot: Boot, seed: int, cases: str) -> str:
    programs = [program for program in boot.programs if cases and cases in program.split()]
    lines = [f"export SEED={seed} CASES='{cases}'",
             f"ls /sys/devices/system/cpu/cpu{boot.cpus - 1} >/dev/null",
             *["touch /tmp/lockdep-report-expected"] * ("lockdep" in boot.name)]
    for program in programs or boot.programs:
        lines += [f"echo '{MARK}{program}'", kselftest.command(program)]
    return "\n".join(lines) + "\n"


def run_boot(kernel: Kernel, boot: Boot, everything: Mapping[str, Path], seed: int,
             epilogue: str = "") -> tuple[ktap.Tally, str]:
    """The boot's name names its logs."""
    cases = re.sub(r"[^\w|]", "", os.environ.get("CASES", ""))
    outcome = guest.run(kernel, boot.name, _script(boot, seed, cases) + epilogue, everything,
                        int(os.environ.get("TIME_LIMIT", 900)) + boot.extra_seconds, boot.cpus,
                        boot.options, warns=boot.warns, echo=boot.echo)

    total, program = ktap.Tally(), "the boot"
    for section in re.split(f"(?m)^{MARK}", outcome.output)[1:]:
        program = section.partition("\n")[0]
        if cases and f"and matches {cases}" in section:
            continue
        tally = kselftest.count(section)
        total.passed += tally.passed
        total.failures += [f"{program}: {line}" for line in tally.failures]
    if cases and not total.passed and not total.failures:
        total.failures.append(f"CASES={cases} matches no test")
    if outcome.problems:
        console = host.LOGS / f"{boot.name}.console"
        test = kernel_log.last_test(console.read_text(errors="replace"))
        total.failures.append("\n".join([
            f"the guest has failed, in or before {program}" + f", {test}" * bool(test),
            *outcome.output.splitlines()[-15:], *outcome.problems]))
    return total, outcome.output


def _runner() -> ktap.Tally:
    done = subprocess.run([sys.executable, "-B", "-m", "unittest", "scripts.checks.test_runner"],
                          cwd=host.CHECKOUT, text=True, capture_output=True)
    if done.returncode:
        return ktap.Tally(0, done.stderr.split("=" * 70)[1:] or [done.stderr])
    return ktap.Tally(int(re.findall(r"^Ran (\d+) tests", done.stderr, re.MULTILINE)[-1]))


def _explore() -> ktap.Tally:
    """A kselftest too, but it needs no kernel, and an emulator would only slow it."""
    directory = build.mirror("host") / "selftests"
    build.make("building the explorer", directory,
               [f"KSRC={kernels.source()}", "USERCFLAGS=-Werror", directory / "explore_test"])
    done = subprocess.run([directory / "explore_test"], text=True, capture_output=True)
    return ktap.count(done.stdout)


def _libkws() -> ktap.Tally:
    host.need({"g++": "g++"})
    tree = build.mirror("host")
    build.make("building libkws", tree, ["libkws.a", "libkws.so"])
    for script in (Path(__file__).with_name("libkws.sh"), host.CHECKOUT / "selftests/lib.sh",
                   kernels.ktap_helpers()):
        shutil.copy(script, tree)
    return ktap.count(host.output(["sh", tree / "libkws.sh", tree]))


def _repeat(boot: Boot, n: int) -> Boot:
    return dataclasses.replace(boot, name=f"{boot.name}.{n + 1}") if n else boot


def _start(pool: ThreadPoolExecutor, kernel: Kernel, boot: Boot,
           seeds: range) -> list["Future[results.Result]"]:
    """Boots share build directories, so the caller's thread builds."""
    built: Future[dict[str, Path]] = Future()
    try:
        built.set_result(_boot_files(kernel, boot))
    except host.Failure as failure:
        built.set_exception(failure)

    def run(boot: Boot, seed: int) -> results.Result:
        return results.run(boot.name, lambda: run_boot(kernel, boot, built.result(), seed)[0])

    return [pool.submit(run, _repeat(boot, n), seed) for n, seed in enumerate(seeds)]


def choose_seed() -> int:
    return int(os.environ.get("SEED") or random.randrange(1, 1 << 31))


def _run(plan: Plan, checks: Mapping[str, Callable[[], ktap.Tally]], at_once: int = 2) -> None:
    host.need(host.TRACE_TOOLS)
    only = os.environ.get("ONLY", "")
    seed = choose_seed()
    repeats = host.repeats("REPEAT")
    host.say(f"the random seed is SEED={seed}" + ", and one more in each repeat" * (repeats > 1))

    # Much of a boot keeps only one CPU busy. So guests run side by side, and beside the builds.
    with ThreadPoolExecutor(at_once) as pool:
        try:
            runs = []
            for name, find, boots in plan:
                named = [dataclasses.replace(boot, name=f"{name}-{boot.name}") for boot in boots]
                if chosen := [boot for boot in named if re.search(only, boot.name)]:
                    kernel = find()
                    files(kernel)
                    for boot in chosen:
                        runs += _start(pool, kernel, boot, range(seed, seed + repeats))
            ended = [results.run(name, check) for name, check in checks.items()
                     if re.search(only, name)]
            ended += [run.result() for run in runs]
        finally:
            pool.shutdown(cancel_futures=True)
    if not ended:
        raise host.Failure(f"ONLY={only} matches no test run; make test-all has every run")
    print(results.summary(ended))
    if any(result.tally.failures for result in ended):
        sys.exit(1)


CHECKS = {"runner": _runner, "litmus": litmus.check, "explore": _explore, "libkws": _libkws,
          "manual": manual.check, "wq-header": drop_in.check_header, "rebuild": rebuild.check}


def _without(boots: Sequence[Boot], *names: str) -> list[Boot]:
    return [boot for boot in boots if boot.name not in names]


def main() -> None:
    """As much as fits into five minutes on two cores."""
    _run([("stock", kernels.default,
           _without([*LONG, *STOCK, *COMMON, WQ_CRYPT], "large", "torture", "misuse")),
          ("small", kernels.small, [KUNIT])], CHECKS)


def main_debug() -> None:
    _run([("debug", kernels.debug,
           _without(COMMON + DEBUG, "tools", "cpuset", "lockdep4", "lockdep5", "wq-system",
                    "wq-misuse", "wq-lockdep2", "wq-lockdep3"))], {})


def main_all() -> None:
    every = COMMON + LONG
    _run([("debug", kernels.debug, [*CLIENTS, WQ_CRYPT, *every, *DEBUG]),
          ("stock", kernels.default, [*CLIENTS, WQ_CRYPT, *RARE, *STOCK, *every, LATE_CPUS]),
          ("small", kernels.small, [KUNIT]),
          ("stock-6.1", lambda: kernels.stock("6.1"), [CRYPT, *every]),
          ("stock-6.12-rt", lambda: kernels.stock("6.12-rt"), [CRYPT, *every, LATE_CPUS]),
          ("kcsan", kernels.kcsan, [*COMMON, BARE, CPUSET]),
          # It has neither hotplug nor suspend.
          ("uml", kernels.uml, [*_without(every, "system", "wq-system"), CPUSET]),
          ("arm64", lambda: kernels.stock("6.12", "arm64"), every)],
         CHECKS | {"install": package.check, "in-tree": in_tree.check, "wq-try": drop_in.check_try,
                   "tutorial": tutorial.check, "readme": readme.check, "machine": machine.check,
                   "matrix": matrix.check})


def seconds_wanted() -> int:
    minutes = os.environ.get("MINUTES") or "5"
    if not re.fullmatch(r"\d*\.?\d+", minutes):
        raise host.Failure(f"MINUTES={minutes} is not a number")
    return max(round(60 * float(minutes)), 1)


def main_torture() -> None:
    seconds = seconds_wanted()
    kinds = [*(("torture", "ledger_balances", cpus) for cpus in (2, 4, 8)),
             ("wq-torture", "drop_in_ledger_balances", 4)]
    boots = [Boot(f"{name}-{cpus}", [f"torture.sh {seconds} {kind}"], cpus,
                  extra_seconds=seconds, echo=True) for name, kind, cpus in kinds]
    _run([("debug", kernels.debug, boots)], {}, at_once=len(boots))
