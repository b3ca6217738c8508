# SPDX-License-Identifier: GPL-2.0
"""A build is repeated when anything that it depends on changes, and only then.

A script stands in for the compiler. It has a version, and notes what it is asked to make.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Sequence

from scripts.checks import ktap
from scripts.vm import build, host, kernels

COMPILER = """#!/bin/sh
[ "$1" != --version ] || exec cat "$0.version"
for word; do
    [ "$last" != -o ] || { echo "$word" >>"$0.made" && : >"$word"; }
    last=$word
done
"""
# Kbuild reads what a compiler writes, so for modules the real one runs.
KERNEL_COMPILER = """#!/bin/sh
[ "$1" != --version ] || exec cat "$0.version"
gcc "$@" && for word; do
    [ "$last" != -o ] || echo "$word" >>"$0.made"
    last=$word
done
"""
# It ends as the file "end" beside it says, in one probe.
FAILING_COMPILER = """#!/bin/sh
case "$*" in *-DPROBE_WQ_BH*) . "${0%/*}/end" ;; esac
exec gcc "$@"
"""
PKG_CONFIG = """#!/bin/sh
[ -e "$0.version" ] || exit 1
case $1 in --libs) echo -ltracefs ;; --modversion) cat "$0.version" ;; esac
"""

# What is checked, and whether it holds.
Verdicts = Iterator[tuple[str, bool]]


def _install(file: Path, text: str) -> None:
    """With an old date, as from a package."""
    file.write_text(text)
    file.chmod(0o755)
    os.utime(file, (0, 0))


def _remakes(directory: Path, compiler: Path, arguments: Sequence[host.Arg], product: str,
             changes: dict[str, Callable[[], Sequence[str]]]) -> Verdicts:
    """Each change stays, and returns further arguments for make."""
    made = compiler.with_suffix(".made")
    more: list[str] = []

    def is_made() -> bool:
        made.write_text("")
        host.output(["make", "-C", directory, f"CC={compiler}", *arguments, *more])
        return any(Path(line).name == product for line in made.read_text().splitlines())

    yield f"{product} is made once", is_made() and not is_made()
    for name, change in changes.items():
        more += change()
        yield f"{product} is made again after {name}", is_made()


def _edit(file: Path) -> Callable[[], Sequence[str]]:
    def change() -> Sequence[str]:
        _install(file, (file.read_text() if file.exists() else "") + "# changed\n")
        return []

    return change


def _programs(scratch: Path, tree: Path) -> Verdicts:
    compiler, libraries = scratch / "cc", scratch / "pkg-config"
    _install(compiler, COMPILER)
    _install(scratch / "cc.version", "1\n")
    _install(libraries, PKG_CONFIG)
    changes = {"another compiler": _edit(scratch / "cc.version"),
               "other flags": lambda: ["CFLAGS=-DQUOTED='\"a b\"'"]}
    yield from _remakes(tree, compiler, ["tools", f"PKG_CONFIG={libraries}"], "kwsctl", changes | {
        "other flags for the linker": lambda: ["LDFLAGS=-s"],
        "a flag's move to the compiler": lambda: ["CFLAGS+=-s", "LDFLAGS="],
        "a library's arrival": _edit(scratch / "pkg-config.version"),
        "a library's upgrade": _edit(scratch / "pkg-config.version")})
    yield from _remakes(tree / "samples", compiler, ["kws_crc"], "kws_crc", changes)
    yield from _remakes(tree / "bench/user", compiler, [], "batches", changes)
    for name in ("ioctl_test", "explore_test", "terminal"):
        yield from _remakes(tree / "selftests", compiler,
                            [f"KSRC={kernels.source()}", tree / "selftests" / name], name, changes)


def _probes(scratch: Path, tree: Path) -> Verdicts:
    answers, compiler = tree / "kmod/probed.h", scratch / "failing"
    _install(compiler, FAILING_COMPILER)
    ends = {"is killed": "kill -KILL $$", "says nothing": "exit 1", "works": "",
            "loses its child": "echo 'gcc: Killed signal terminated program cc1'; exit 1"}
    for name, end in ends.items():
        (scratch / "end").write_text(end)
        answers.unlink(missing_ok=True)
        subprocess.run(["make", "-C", kernels.stock().headers, f"M={tree}", f"CC={compiler}",
                        "kmod/main.o"], env=host.environment(), capture_output=True)
        yield (f"a probe whose compiler {name} gives {'no' if end else 'an'} answer",
               answers.exists() != bool(end))


def _modules(scratch: Path, tree: Path) -> Verdicts:
    """Both Makefiles that call Kbuild, each on one empty module."""
    compiler, headers = scratch / "kcc", kernels.stock().headers
    copy = scratch / "headers"
    copy.mkdir()
    for path in headers.iterdir():
        if path.name == ".config":
            shutil.copy2(path, copy)
        else:
            (copy / path.name).symlink_to(path)
    _install(compiler, KERNEL_COMPILER)
    _install(scratch / "kcc.version", host.output(["gcc", "--version"]))
    for directory in (tree, tree / "samples"):
        name = f"in_{directory.name}"
        (directory / "Kbuild").unlink(missing_ok=True)
        (directory / "Kbuild").write_text(f"obj-m := {name}.o\n")
        (directory / f"{name}.c").write_text(
            '__attribute__((section(".modinfo"))) const char licence[] = "license=GPL";\n')
        yield from _remakes(directory, compiler, ["modules", f"KDIR={copy}", build.NO_BTF],
                            f"{name}.o", {"another compiler": _edit(scratch / "kcc.version"),
                                          "another kernel": _edit(copy / ".config")})


def _client(scratch: Path) -> Verdicts:
    """An upgrade of kws changes the versions of its symbols, and perhaps no header."""
    kernel, prefix = kernels.stock(), scratch / "usr"
    symvers = prefix / f"lib/kws/{kernel.release}/Module.symvers"
    symvers.parent.mkdir(parents=True)
    shutil.copytree(host.CHECKOUT / "packaging", prefix / "share/kws")
    (scratch / "Kbuild").write_text(f"obj-m := use.o\ninclude {prefix}/share/kws/client.mk\n")
    (scratch / "use.c").write_text('#include <linux/module.h>\nextern char kws_system_pool;\n'
                                   'void *pool = &kws_system_pool;\nMODULE_LICENSE("GPL");\n')
    for version in ("0x11111111", "0x22222222"):
        symvers.write_text(f"{version}\tkws_system_pool\tkws\tEXPORT_SYMBOL_GPL\t\n")
        host.output(["make", "-C", kernel.headers, f"M={scratch}", build.NO_BTF, "modules"])
        yield (f"a rebuilt client has the symbol version {version}",
               version in host.output(["modprobe", "--dump-modversions", scratch / "use.ko"]))


def check() -> ktap.Tally:
    shutil.rmtree(host.CHECKOUT / "build/rebuild", ignore_errors=True)
    tree = build.mirror("rebuild")
    with tempfile.TemporaryDirectory(prefix="kws-") as name:
        scratch = Path(name)
        verdicts = [*_programs(scratch, tree), *_probes(scratch, tree), *_modules(scratch, tree),
                    *_client(scratch)]
    return ktap.Tally(sum(holds for _, holds in verdicts),
                      [f"not so: {claim}" for claim, holds in verdicts if not holds])
