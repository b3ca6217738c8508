# SPDX-License-Identifier: GPL-2.0
"""make census: which of the kernel's modules that allocate a queue build with the drop-in."""

import os
import re
from pathlib import Path

import build
import convert
import host
import kernels
from kernels import Kernel

SUBSYSTEMS = ("drivers/md", "drivers/block", "drivers/nvme", "fs")
# What converted code must not take from the kernel itself.
HEADER = host.CHECKOUT / "kmod/include/kws/workqueue.h"


def _imports(module: Path) -> set[str]:
    return set(re.findall(r"(?m)^0x\w+\s+(\w+)$",
                          host.output(["modprobe", "--dump-modversions", module])))


def _candidates(kernel: Kernel) -> list[str]:
    """The kernel's own build says which modules there are, and what each calls."""
    top = (kernel.root or Path("/")) / "lib/modules" / kernel.release / "kernel"
    return sorted(re.sub(r"\.ko.*", "", str(path.relative_to(top)))
                  for subsystem in SUBSYSTEMS for path in (top / subsystem).rglob("*.ko*")
                  if any(name.startswith("alloc_workqueue") for name in _imports(path)))


def _verdict(kernel: Kernel, path: str) -> tuple[bool, str]:
    module = convert.Module(kernels.source() / Path(path).parent, Path(path).name)
    try:
        # BTF would take as long as the rest.
        made = convert.make(kernel, module, True, ["CONFIG_DEBUG_INFO_BTF_MODULES=", "KCFLAGS=-g0"])
    except convert.BuildFailure as failure:
        return False, failure.cause
    renamed = set(re.findall(r"(?m)^#pragma redefine_extname (\w+)", HEADER.read_text()))
    if missed := renamed & _imports(made[0]):
        return False, f"still calls the kernel's {', '.join(sorted(missed))}"
    places = convert.worker_flag_users(kernel, module)
    return True, f"tests PF_WQ_WORKER ({', '.join(places)})" if places else ""


def main() -> None:
    kernel = kernels.default()
    build.modules(kernel)
    paths = [path for path in _candidates(kernel) if re.search(os.environ.get("ONLY", ""), path)]
    built = 0
    for path in paths:
        builds, note = _verdict(kernel, path)
        built += builds
        print(f"{'builds' if builds else 'FAILS':7}{path:44}{note}", flush=True)
    print(f"{built} of {len(paths)} modules of Linux {kernel.release} build")
    if built < len(paths):
        raise host.Failure("not every module builds")
