# SPDX-License-Identifier: GPL-2.0
"""kws dropped into a kernel's tree and built in, under kunit.py."""

import shutil
import sys

import host
import kernels
import ktap


def check() -> ktap.Tally:
    host.need(host.KERNEL_TOOLS)
    source = kernels.source()
    tree = host.cache() / f"in-tree-{source.name}"
    with host.locked(tree.name):
        if not (tree / "ready").exists():
            shutil.rmtree(tree, ignore_errors=True)
            host.output(["cp", "-a", "--reflink=auto", source, tree])
            kconfig = tree / "drivers/Kconfig"
            kconfig.write_text(kconfig.read_text() + 'source "drivers/kws/Kconfig"\n')
            with open(tree / "drivers/Makefile", "a") as makefile:
                makefile.write("obj-$(CONFIG_KWS) += kws/\n")
            (tree / "ready").touch()
        shutil.rmtree(tree / "drivers/kws", ignore_errors=True)
        for name in host.source_files():
            (tree / "drivers/kws" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(host.CHECKOUT / name, tree / "drivers/kws" / name)
        host.step("building kws into a kernel, and running kunit.py",
                  [sys.executable, "-B", "tools/testing/kunit/kunit.py", "run",
                   "--kunitconfig=drivers/kws/kunit", "--timeout=300"], tree / "kunit.log", tree)
        return ktap.count((tree / ".kunit/test.log").read_text())
