# SPDX-License-Identifier: GPL-2.0
"""make lint: checkpatch, shellcheck and flake8 on all code; sparse, W=1 and mypy on the source."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Sequence

from scripts.vm import build, host, kernels

TOOLS = {"sparse": "sparse", "shellcheck": "shellcheck", "flake8": "flake8", "mypy": "mypy",
         "perl": "perl", "git": "git", **host.TRACE_TOOLS}
# The macros of <kws/frame.h> return from a step and resume it; that is their purpose.
IGNORED = "MACRO_WITH_FLOW_CONTROL,COMPLEX_MACRO"
# User space has other headers, signal handlers and positive errnos.
USER_SPACE = "PREFER_DEFINED_ATTRIBUTE_MACRO,VOLATILE,USE_NEGATIVE_ERRNO,ENOSYS,EXPORT_SYMBOL"
BENCH = ("bench/workloads", "bench", "bench/load", "bench/theory", "bench/computing")
# The modules whose objects must not call each other in a circle.
LAYERED = ("kws", "kws_wq", "bench/kws_bench", "bench/load/kws_load", "bench/theory/kws_theory")
# By the start of a file's name.
IGNORED_IN = {
    "tools/": USER_SPACE, "selftests/device/": USER_SPACE, "bench/user/": USER_SPACE,
    # A SCHED_FIFO thread has no other way to let its equals run.
    "selftests/test_modules/contracts/fixtures.c": "YIELD",
    # Their macros take an option's name, or make a declaration for each entry of a list.
    "kmod/ops/main.c": "IS_ENABLED_CONFIG", "kunit/contracts.c": "TRAILING_SEMICOLON",
    "selftests/test_modules/contracts/contracts.h": "TRAILING_SEMICOLON",
    # It forwards a call that only some kernels have.
    "kmod/wq/depend.c": "WEAK_DECLARATION",
}


def _passes(title: str, command: Sequence[host.Arg]) -> bool:
    host.say(title)
    return not subprocess.run(command, cwd=host.CHECKOUT, env=host.environment()).returncode


def _checkpatch(scripts: Path) -> bool:
    groups: dict[str, list[str]] = {}
    for name in host.source_files("*.c", "*.h"):
        more = [types for start, types in IGNORED_IN.items() if name.startswith(start)]
        groups.setdefault(",".join([IGNORED, *more]), []).append(name)
    return all([_passes(f"checkpatch: {len(files)} of the files",
                        [scripts / "checkpatch.pl", "--no-tree", "--quiet", "--terse",
                         "--no-summary", "--show-types", "--ignore", ignored, "--file", *files])
                for ignored, files in groups.items()])


def _compiles_silently() -> bool:
    """Neither sparse nor gcc fails on a warning, so their output is searched for our files."""
    shutil.rmtree(host.CHECKOUT / "build/lint", ignore_errors=True)
    tree = build.mirror("lint")
    flags = [f"KDIR={kernels.default().headers}", "W=1", "C=1", *build.LEAN,
             "KWS_EXTRA=" + " ".join(f"{name}/" for name in BENCH)]
    warnings = []
    for directory in [tree, tree / "samples"]:
        build.make(f"sparse and W=1 in ./{directory.relative_to(tree)}", directory, flags)
        warnings += [line for line in (directory / "make.log").read_text().splitlines()
                     if re.search(r"(?i)\b(warning|error):", line)
                     and (str(tree) in line or not line.startswith("/"))]
    for line in warnings:
        print(line)
    return not warnings


def _calls_go_one_way(module: str) -> bool:
    """None of its objects uses, even through others, one that uses it. After the build above."""
    host.say(f"calls go one way in {module}.ko")
    tree = host.CHECKOUT / "build/lint"
    owners: dict[str, str] = {}
    uses = []
    objects = (tree / f"{module}.mod").read_text().split()
    for line in host.output(["nm", "-APg", *objects], tree).splitlines():
        path, symbol, kind = line.split()[:3]
        name = path.removeprefix(f"{tree}/").removesuffix(":")
        if kind == "U":
            uses.append((name, symbol))
        else:
            owners[symbol] = name
    edges = "".join(f"{name} {owners[symbol]}\n" for name, symbol in uses if symbol in owners)
    # tsort names the objects of a circle.
    return bool(edges) and not subprocess.run(["tsort"], input=edges, text=True,
                                              stdout=subprocess.DEVNULL).returncode


def main() -> None:
    host.need(TOOLS)
    scripts = kernels.source() / "scripts"
    results = {
        "checkpatch": _checkpatch(scripts),
        "kernel-doc": _passes("kernel-doc", [scripts / "kernel-doc", "-none", "-Werror",
                                             *host.source_files("kmod/include/*.h", "uapi/*.h")]),
        "shellcheck": _passes("shellcheck", ["shellcheck", "-x", "--shell=bash",
                                             *host.source_files("*.bash")]) &
        _passes("shellcheck", ["shellcheck", "-x", *host.source_files("*.sh", ".ci/run")]),
        "flake8": _passes("flake8", ["flake8", "--max-line-length=100",
                                     *host.source_files("*.py")]),
        "mypy": _passes("mypy", ["mypy", "--strict", "--cache-dir=build/mypy", "scripts/main.py"]),
        "sparse and W=1": _compiles_silently(),
        "tsort": all([*map(_calls_go_one_way, LAYERED)]),
    }
    if failed := [name for name, passed in results.items() if not passed]:
        raise host.Failure(f"complaints from {', '.join(failed)}")
