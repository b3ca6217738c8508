# SPDX-License-Identifier: GPL-2.0
"""The parts of make bench. Each is one boot of one guest, or one program on the host."""

import dataclasses
import functools
import os
import re
import shlex
from pathlib import Path
from typing import Callable, Mapping, Sequence

from bench.report import samples
from bench.report.samples import Figures
from scripts.vm import build, clients, convert, guest, host, kernels, qemu, userland
from scripts.vm.kernels import Kernel

MODULES = ("bench/workloads", "bench", "bench/load")
USER = host.CHECKOUT / "bench/user"
USER_TOOLS = {"g++": "g++", "pkg-config": "pkg-config", "/usr/include/liburing.h": "liburing-dev",
              "/usr/include/sha1.h": "libmd-dev", "/usr/include/oneapi/tbb.h": "libtbb-dev"}
SCALES = (2, 4, 8, 16, 32, 64)
COUNTED = (2, 16, 64)
# A kernel goes on with its boot in the background, which a count would include.
PROLOGUE = """
until sleep 0.5 && read -r _ _ _ tasks _ </proc/loadavg && [ ${tasks%/*} = 1 ]; do :; done
insmod kws.ko
"""
# User-Mode Linux can have no more.
MAX_UML_CPUS = 64

# Where it ran, and what it measured.
Measured = tuple[str, Figures]


@dataclasses.dataclass(frozen=True)
class Guest:
    title: str
    kernel: Callable[[], Kernel]
    options: Sequence[str] = ()


GUESTS = {"qemu": Guest("QEMU", kernels.default),
          "poll": Guest("QEMU, idle=poll", kernels.default, ["idle=poll"]),
          # Its log is read at the end, and must hold everything.
          "uml": Guest("User-Mode Linux", kernels.uml, ["log_buf_len=4M"])}


@functools.cache
def cpus() -> int:
    """CPUS where given, else the host's with KVM, else 2."""
    cores = len(os.sched_getaffinity(0))
    count = host.repeats("CPUS") if os.environ.get("CPUS") else max(cores * qemu.has_kvm(), 2)
    if not 2 <= count <= 255:
        raise host.Failure(f"a guest can have 2 to 255 CPUs, not {count}; give CPUS=")
    if count > cores:
        host.say(f"this machine has {cores} CPUs, so the times of a guest with {count} mean little")
    return count


@functools.cache
def kws_files(kernel: Kernel) -> dict[str, Path]:
    return build.modules(kernel, MODULES) | {"kws/loads.sh": USER / "loads.sh",
                                             "kws/dm.sh": host.CHECKOUT / "selftests/dm.sh"}


def _both_builds(kernel: Kernel, module: convert.Module) -> dict[str, Path]:
    return {f"kws/{name}/{module.name}.ko": convert.make(kernel, module, name == "converted")[0]
            for name in ("converted", "stock")}


def _dm_crypt(kernel: Kernel) -> dict[str, Path]:
    return clients.dm_crypt(kernel) | userland.kernel_modules(kernel, ["null_blk", "crypto_null"],
                                                              "modules/null")


CONVERTED = {"dm-crypt": _dm_crypt, "dm-verity": clients.dm_verity, "loop": clients.loop,
             "btrfs": clients.btrfs, "wireguard": clients.wireguard,
             "computing": lambda kernel: _both_builds(
                 kernel, convert.Module(host.CHECKOUT / "bench/computing", "computing"))}
SPLIT = {"split-zram": clients.split_zram, "split-dm-verity": clients.split_verity}


def script(rounds: int, only: str, more: str = "") -> str:
    """Shell that runs kws_bench.ko, for a guest that has kws.ko loaded."""
    quoted = shlex.quote(f'only="{only}"') if only else ""
    return ("[ -e /sys/module/kws_wq ] || insmod kws_wq.ko log_queues=1\ninsmod kws_workloads.ko\n"
            f"insmod kws_bench.ko rounds={rounds} {quoted} {more}\n"
            "cat /sys/kernel/debug/kws_bench\ndmesg | sed -n 's/.*kws_wq: destroyed: /queue: /p'\n")


def module_files(kernel: Kernel) -> dict[str, Path]:
    """What modules_speed.sh needs for any module."""
    return {**kws_files(kernel), "kws/modules_speed.sh": USER / "modules_speed.sh",
            **{f"kws/{name}": host.CHECKOUT / "selftests" / name
               for name in ("lib.sh", "wq_lib.sh")},
            "kws/ktap_helpers.sh": kernels.ktap_helpers(),
            **userland.kernel_modules(kernel, ["brd"], "modules/disk")}


def _add_gate_writes(figures: Figures, output: str) -> Figures:
    """A load of the drop-in has queues named by its last word, which count for themselves."""
    for load in [load for load in figures if load.startswith("drop-in: ")]:
        rows = [line.split() for line in output.splitlines()
                if line.startswith(f"queue: {load.split()[-1]} ")]
        figures[load]["kws"]["shared_writes"] += (sum(int(row[8]) for row in rows) /
                                                  sum(int(row[3]) for row in rows))
    return figures


def _boot(name: str, where: str, commands: str, extra: Mapping[str, Path] = {}, count: int = 0,
          counted: bool = False) -> Measured:
    kernel, options = GUESTS[where].kernel(), GUESTS[where].options
    count = count or (min(cpus(), MAX_UML_CPUS) if kernel.arch == "um" else cpus())
    files = {**kws_files(kernel), **extra}
    host.say(f"measuring {name}")
    output = guest.run(kernel, f"bench-{name}", PROLOGUE + commands, files, 1800, count, options,
                       counted=counted).check()
    return (guest.describe(kernel, count, counted),
            _add_gate_writes(samples.parse(output), output))


def chosen(modules: Mapping[str, object]) -> list[str]:
    return [name for name in modules if re.search(os.environ.get("LOADS", ""), name)]


def _modules(modules: Mapping[str, Callable[[Kernel], dict[str, Path]]], where: str,
             name: str) -> Measured:
    kernel = GUESTS[where].kernel()
    files = module_files(kernel)
    for module in chosen(modules):
        files |= modules[module](kernel)
    return _boot(name, where, f"modules_speed.sh 5 {' '.join(chosen(modules))}\n", files)


@functools.cache
def _programs() -> Path:
    host.need(USER_TOOLS)
    directory = build.mirror("host") / "bench/user"
    build.make("building the benchmarks of user space", directory, [])
    return directory


def _kernel(name: str) -> Measured:
    return _boot(name, "qemu", script(11, os.environ.get("LOADS", "")))


def _device(name: str) -> Measured:
    files = {f"kws/{program}": _programs() / program for program in ("batches", "commands.sh")}
    return _boot(name, "qemu", "insmod kws_ops.ko\nbatches 7\ncommands.sh 5\n",
                 files | userland.references(kernels.default()))


def _crypt(name: str) -> Measured:
    return _boot(name, "qemu", "crypt_speed.sh 3\n",
                 {"kws/crypt_speed.sh": USER / "crypt_speed.sh",
                  **userland.storage(kernels.default())})


def _test_workqueue(name: str) -> Measured:
    """The kernel's own benchmark: a thread on each CPU submits an item, waits, and repeats."""
    kernel = kernels.uml()
    kws_files(kernel)
    return _boot(name, "uml", (USER / "test_workqueue.sh").read_text(),
                 _both_builds(kernel, convert.in_source(kernel, "lib/test_workqueue")))


def _forks(name: str) -> Measured:
    return _boot(name, "uml", script(11, "forks"))


def _peers(name: str) -> Measured:
    peers = _programs() / "peers"
    host.say(f"measuring {name}")
    return f"user space on {host.cpu_model()}", samples.parse(host.output([peers, "5"]))


def _counts(count: int, name: str) -> Measured:
    return _boot(name, "qemu", script(5, "count:", "scale=1"), count=count, counted=True)


def _scaling(count: int, name: str) -> Measured:
    loads = "drop-in: one,empty: one,two children,drop-in: every,a producer on every"
    return _boot(name, "qemu", script(5, loads, "engines=1 scale=1"), count=count)


# Each is called with its name.
PARTS: dict[str, Callable[[str], Measured]] = {
    # The patches are for the stock kernel's version.
    "split": functools.partial(_modules, SPLIT, "qemu"),
    "crypt": _crypt, "device": _device, "test_workqueue": _test_workqueue, "forks": _forks,
    "peers": _peers, "kernel": _kernel,
    **{f"scaling-{count}": functools.partial(_scaling, count) for count in SCALES},
    **{f"counts-{count}": functools.partial(_counts, count) for count in COUNTED},
    **{f"modules-{where}": functools.partial(_modules, CONVERTED, where) for where in GUESTS}}
