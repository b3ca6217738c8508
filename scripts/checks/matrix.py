# SPDX-License-Identifier: GPL-2.0
"""kws compiles without a warning for each kernel version in Debian, in several configurations."""

import dataclasses
import re
import shutil
import subprocess
from pathlib import Path
from typing import Sequence

from scripts.checks import ktap
from scripts.vm import build, debian, host, kernels

OLDEST = (6, 1)
# The first is this machine's own. Of those that have a version, the first counts.
SUITES = ("", "trixie", "trixie-backports", "sid", "experimental")
# Linux 7 needs version 17 or later.
CLANG = "clang-19"
TOOLS = {CLANG: CLANG, "/usr/include/openssl/bio.h": "libssl-dev", **host.KERNEL_TOOLS}

ALGORITHMS = ("CRYPTO", "CRYPTO_SHA256", "CRYPTO_CRC32C", "CRYPTO_XXHASH", "CRYPTO_ZSTD")
OPERATIONS = {"sha256": "CRYPTO_SHA256", "verity": "CRYPTO_SHA256", "crc32c": "CRC32",
              "xxh64": "XXHASH", "zstd": "ZSTD_COMPRESS"}


@dataclasses.dataclass(frozen=True)
class Setup:
    name: str
    # Kbuild's target for the configuration, and options to turn on in that.
    base: str
    options: Sequence[str] = ()
    compiler: str = "gcc"
    # Options that must be off.
    absent: Sequence[str] = ()
    # Only a kernel that has been built says which symbols it exports. A small one takes a minute.
    linked: bool = False


SETUPS = [
    Setup("defconfig", "x86_64_defconfig"),
    Setup("clang", "x86_64_defconfig", [*ALGORITHMS, "KVM", "KVM_AMD", "PROVE_LOCKING"], CLANG),
    Setup("32-bit", "i386_defconfig", ALGORITHMS),
    Setup("minimal", "tinyconfig", ["64BIT", "MODULES"], linked=True,
          absent=["SMP", "SYSFS", "DEBUG_FS", "TRACING", "CGROUPS", "BLOCK", "PRINTK"]),
]


def _versions() -> dict[str, str]:
    """Each with its suite."""
    found: dict[str, str] = {}
    for suite in SUITES:
        for package in debian.Archive(suite).search(r"^linux-source-[0-9]+\.[0-9]+$"):
            series = package.removeprefix("linux-source-")
            if tuple(map(int, series.split("."))) >= OLDEST:
                found.setdefault(series, suite)
    return found


def _is_on(headers: Path, option: str) -> bool:
    return bool(re.search(f"(?m)^CONFIG_{option}=", (headers / ".config").read_text()))


def _prepare(source: Path, setup: Setup) -> Path:
    def fill(out: Path) -> None:
        make: list[host.Arg] = ["make", host.JOBS, "-C", source, f"O={out}", f"CC={setup.compiler}"]
        host.output([*make, setup.base])
        for option in setup.options:
            host.output([source / "scripts/config", "--file", out / ".config", "-e", option])
        host.step(f"preparing {source.name}, {setup.name}",
                  [*make, "olddefconfig",
                   *(["vmlinux", "modules"] if setup.linked else ["modules_prepare"])],
                  out / "build.log")
        if wrong := [*(option for option in setup.options if not _is_on(out, option)),
                     *(option for option in setup.absent if _is_on(out, option))]:
            raise host.Failure(f"Kconfig has overruled {', '.join(wrong)}")

    return host.cached(f"matrix-{setup.name}-{kernels.digest(source, setup, setup.compiler)}", fill)


def _compile(headers: Path, setup: Setup, title: str) -> None:
    shutil.rmtree(host.CHECKOUT / "build/matrix", ignore_errors=True)
    tree = build.mirror("matrix")
    objects = ["kws.o", "kws_ops.o", "kws_wq.o"]
    host.step(f"building kws for {title}",
              ["make", "-k", host.JOBS, "-C", headers, f"M={tree}", f"CC={setup.compiler}",
               "W=1", *(["modules"] if setup.linked else objects)], tree / "make.log")
    log = (tree / "make.log").read_text()
    if warnings := re.findall(r"(?im)^.*\bwarning\b.*$", log):
        raise host.Failure("\n".join(warnings))

    left_out = set(re.findall(r"the operation (\w+) is left out", log))
    if left_out != {name for name, option in OPERATIONS.items() if not _is_on(headers, option)}:
        raise host.Failure(f"the build says that it left out {left_out or 'nothing'}")
    # A 32-bit kernel lacks the compiler's helpers for 64-bit division.
    if helpers := re.findall(r"__u?(?:div|mod|divmod)di[34]", host.output(["nm", *objects], tree)):
        raise host.Failure(f"the modules call {', '.join(helpers)}")


def _refuses_old_kernel(headers: Path) -> None:
    """Debian no longer has one, so these headers are given another version."""
    done = subprocess.run(["make", "-C", headers, f"M={build.mirror('matrix')}", "VERSION=6",
                           "PATCHLEVEL=0", "modules"], env=host.environment(), text=True,
                          capture_output=True)
    if not done.returncode or "kws needs Linux 6.1 or later" not in done.stderr:
        raise host.Failure(f"Linux 6.0 is not refused with the cause:\n{done.stderr}")


def check() -> ktap.Tally:
    host.need(TOOLS)
    _refuses_old_kernel(kernels.default().headers)
    tally, versions = ktap.Tally(1), _versions()
    if len(versions) < 2:
        raise host.Failure(f"the package sources offer only these kernels: {list(versions)}")
    for series, suite in versions.items():
        for setup in SETUPS:
            title = f"Linux {series}, {setup.name}"
            try:
                _compile(_prepare(kernels.debian_source(series, suite), setup), setup, title)
                tally.passed += 1
            except host.Failure as failure:
                host.say(f"{title} has failed")
                tally.failures.append(f"{title}: {failure}")
    return tally
