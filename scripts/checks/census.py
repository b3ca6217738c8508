# SPDX-License-Identifier: GPL-2.0
"""make census: which of the kernel's modules that allocate a queue build with the drop-in."""

import os
import re
from pathlib import Path

from scripts.vm import build, convert, host, kernels
from scripts.vm.kernels import Kernel

SUBSYSTEMS = ("drivers/md", "drivers/block", "drivers/nvme", "fs")
# What converted code must not take from the kernel itself.
HEADER = host.CHECKOUT / "kmod/include/kws/workqueue.h"
BUILDS, FAILS, NEITHER, REFUSED = "builds", "FAILS", "neither", "refused"


def _imports(module: Path) -> set[str]:
    return set(re.findall(r"(?m)^0x\w+\s+(\w+)$",
                          host.output(["modprobe", "--dump-modversions", module])))


def _candidates(kernel: Kernel) -> list[str]:
    """The kernel's own build says which modules there are, and what each calls."""
    top = (kernel.root or Path("/")) / "lib/modules" / kernel.release / "kernel"
    return sorted(re.sub(r"\.ko.*", "", str(path.relative_to(top)))
                  for subsystem in SUBSYSTEMS for path in (top / subsystem).rglob("*.ko*")
                  if any(name.startswith("alloc_workqueue") for name in _imports(path)))


def _builds_stock(kernel: Kernel, module: convert.Module) -> bool:
    try:
        return bool(convert.make(kernel, module, False, build.LEAN))
    except convert.BuildFailure:
        return False


def _verdict(kernel: Kernel, path: str) -> tuple[str, str]:
    module = convert.Module(kernels.source() / Path(path).parent, Path(path).name)
    try:
        made = convert.make(kernel, module, True, build.LEAN)
    except convert.BuildFailure as failure:
        if "PF_WQ_WORKER" in failure.cause:
            return REFUSED, failure.cause
        return FAILS if _builds_stock(kernel, module) else NEITHER, failure.cause
    renamed = set(re.findall(r"(?m)^#pragma redefine_extname (\w+)", HEADER.read_text()))
    if missed := renamed & _imports(made[0]):
        return FAILS, f"still calls the kernel's {', '.join(sorted(missed))}"
    return BUILDS, ""


def main() -> None:
    kernel = kernels.default()
    build.modules(kernel)
    paths = [path for path in _candidates(kernel) if re.search(os.environ.get("ONLY", ""), path)]
    verdicts = []
    for path in paths:
        verdict, note = _verdict(kernel, path)
        verdicts.append(verdict)
        print(f"{verdict:8}{path:44}{note}", flush=True)
    print(f"{verdicts.count(BUILDS)} of {len(paths)} modules of Linux {kernel.release} build; "
          f"{verdicts.count(REFUSED)} are refused for PF_WQ_WORKER; "
          f"{verdicts.count(NEITHER)} build neither with kws nor without")
    if FAILS in verdicts:
        raise host.Failure("a module builds only without kws")
