# SPDX-License-Identifier: GPL-2.0
"""The litmus tests, under herd7 with the kernel's memory model.

A test's bad outcome must be impossible. Each line marked "// without: WEAKER" makes a twin, in
which WEAKER stands instead and the bad outcome must be possible.
"""

import re
import tempfile
from pathlib import Path
from typing import Iterator

from scripts.checks import ktap
from scripts.vm import debian, host, kernels

WITHOUT = re.compile(r"^(\t+).*// without:(.*)$", re.MULTILINE)


def _herd7() -> list[host.Arg]:
    """Only Debian's unstable suite packages it, so it runs on that suite's C library."""
    if host.which("herd7"):
        return ["herd7"]
    root = debian.Archive("sid").cached("herd7", ["herdtools7", "libc6", "libgmp10"])
    libraries = root / "usr/lib/x86_64-linux-gnu"
    return [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries,
            root / "usr/bin/herd7", "-set-libdir", root / "usr/share/herdtools7/herd"]


def _variants(file: Path) -> Iterator[tuple[str, str, str]]:
    text = file.read_text()
    yield file.stem, text, "Never"
    for mark in WITHOUT.finditer(text):
        line = text.count("\n", 0, mark.start()) + 1
        yield (f"{file.stem} without line {line}",
               text[:mark.start()] + mark[1] + mark[2] + text[mark.end():], "Sometimes")


def check() -> ktap.Tally:
    herd7, model = _herd7(), kernels.source() / "tools/memory-model"
    tally = ktap.Tally()
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        test = Path(scratch, "test.litmus")
        for file in sorted(host.CHECKOUT.glob("docs/litmus/*.litmus")):
            for name, text, wanted in _variants(file):
                test.write_text(re.sub(r"//.*", "", text))
                report = host.output([*herd7, "-conf", "linux-kernel.cfg", test], model)
                if re.search(rf"^Observation \S+ {wanted} ", report, re.MULTILINE) \
                        and "Flag " not in report:
                    tally.passed += 1
                else:
                    tally.failures.append(f"{name}: wanted {wanted}:\n{report}")
    return tally
