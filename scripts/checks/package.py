# SPDX-License-Identifier: GPL-2.0
"""make deb, and installing kws into scratch roots as a user would."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Sequence

from scripts.checks import ktap, release
from scripts.vm import build, guest, host, kernels, userland
from scripts.vm.kernels import Kernel

DEB_TOOLS = {"dpkg-buildpackage": "dpkg-dev", "dh": "debhelper", "dh_dkms": "dh-dkms",
             "git": "git", **host.TRACE_TOOLS}
TEST_TOOLS = {"lintian": "lintian", "dkms": "dkms", "fakeroot": "fakeroot"}
OUT = host.CHECKOUT / "build/deb"


def clone_into(scratch: Path) -> Path:
    """A clone, with the work that is not committed yet laid over it."""
    clone = scratch / "kws"
    host.output(["git", "clone", "--quiet", "--no-checkout", host.CHECKOUT.as_uri(), clone])
    for name in host.source_files():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(host.CHECKOUT / name, clone / name)
    return clone


def _build_packages(clone: Path) -> list[Path]:
    shutil.rmtree(OUT, ignore_errors=True)
    host.step("building the Debian packages",
              ["dpkg-buildpackage", "--no-sign", "--build=binary", "--no-check-builddeps"],
              OUT / "build.log", clone)
    return [Path(shutil.move(file, OUT)) for file in clone.parent.glob("*.deb")]


def main() -> None:
    host.need(DEB_TOOLS)
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        print(*sorted(_build_packages(clone_into(Path(scratch)))), sep="\n")


def _files(root: Path) -> list[Path]:
    return [path for path in root.rglob("*") if path.is_symlink() or path.is_file()]


def _make_install(kernel: Kernel, clone: Path, root: Path) -> None:
    make: list[host.Arg] = ["make", host.JOBS, "-C", clone, f"KDIR={kernel.headers}",
                            "PREFIX=/opt/kws"]
    host.step("make install", [*make, f"DESTDIR={root}", "install"], root.with_suffix(".log"))
    odd = root.with_name("it's a root")
    for target in ("install", "uninstall"):
        host.output([*make, f"DESTDIR={odd}", target])
        if len(_files(odd)) != len(_files(root)) * (target == "install"):
            raise host.Failure(f"after make {target}, {odd} holds {_files(odd)}")
    host.output([*make, "clean"])


def _dkms_install(kernel: Kernel, root: Path) -> None:
    state = root / "var/lib/dkms"
    for directory in (state, root / "lib/modules" / kernel.release):
        directory.mkdir(parents=True)
    dkms: list[host.Arg] = [*["fakeroot"] * bool(os.geteuid()), "dkms", "--dkmstree", state,
                            "--sourcetree", root / "usr/src", "--installtree", root / "lib/modules",
                            "--no-depmod", "--kernelsourcedir", kernel.headers]
    module = next(root.glob("usr/src/kws-*")).name.replace("-", "/")
    host.step("DKMS", [*dkms, "-k", kernel.release, "install", module], root.with_suffix(".log"))
    old = subprocess.run([*dkms, "-k", "5.15.0", "build", module], env=host.environment(),
                         text=True, capture_output=True)
    if not old.returncode or "kws needs Linux 6.1 or later" not in old.stderr:
        raise host.Failure(f"DKMS does not refuse Linux 5.15 with the cause:\n{old.stderr}")


def _check_versions(clone: Path, packages: Sequence[Path]) -> None:
    """A checkout and the packages give the same version, and it upgrades the last release's."""
    versions = {host.output(["dpkg-deb", "--field", file, "Version"]).strip() for file in packages}
    versions.add(host.output(["bash", "-c", '. "$0" && echo -n "$PACKAGE_VERSION"',
                              clone / "dkms.conf"]))
    if len(versions) > 1:
        raise host.Failure(f"there are several versions: {versions}")
    changelog = host.output(["git", "show", f"{release.COMMIT}:debian/changelog"], host.CHECKOUT)
    host.output(["dpkg", "--compare-versions", *versions, "gt", re.split("[()]", changelog)[1]])


def _build_clients(kernel: Kernel, root: Path, prefix: Path) -> None:
    client = root / "client"
    client.mkdir()
    for name in ("kws_hello.c", "kws_crc.c"):
        shutil.copy(host.CHECKOUT / "samples" / name, client)
    (client / "Kbuild").write_text(f"obj-m := kws_hello.o\ninclude {prefix}/share/kws/client.mk\n")
    host.output(["make", "-C", kernel.headers, f"M={client}", "modules"])
    converted = client / "converted"
    converted.mkdir()
    shutil.copy(host.CHECKOUT / "samples/kws_plain.c", converted)
    (converted / "Kbuild").write_text(
        f"obj-m := kws_plain.o\ninclude {prefix}/share/kws/workqueue.mk\n")
    host.output(["make", "-C", kernel.headers, f"M={converted}", "modules"])
    flags = host.output(["env", f"PKG_CONFIG_SYSROOT_DIR={root}",
                         f"PKG_CONFIG_LIBDIR={next(prefix.rglob('libkws.pc')).parent}",
                         "pkg-config", "--cflags", "--libs", "libkws"])
    host.output(["gcc", "-o", "kws_crc", "kws_crc.c", *flags.split()], client)

    completion = prefix / "share/bash-completion/completions/kwsctl"
    offered = host.output(["bash", "-c", '. "$0"; COMP_WORDS=(kwsctl sum --ig) COMP_CWORD=2; '
                           '_kwsctl "$1"; echo "${COMPREPLY[@]}"', completion,
                           prefix / "bin/kwsctl"])
    if offered != "--ignore-missing\n":
        raise host.Failure(f"bash completes kwsctl sum --ig to {offered!r}")


def _installations(kernel: Kernel) -> Path:
    """Roots called make and deb, with clients that were built once the clone was gone."""
    host.need(DEB_TOOLS | TEST_TOOLS)
    roots = host.CHECKOUT / "build/installed"
    shutil.rmtree(roots, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        clone = clone_into(Path(scratch))
        _make_install(kernel, clone, Path(scratch, "make"))
        packages = _build_packages(clone)
        _check_versions(clone, packages)
        shutil.rmtree(clone)
        host.say("lintian")
        host.output(["lintian", "--fail-on", "error,warning", *packages])
        for package in packages:
            host.output(["dpkg-deb", "--extract", package, Path(scratch, "deb")])
        _dkms_install(kernel, Path(scratch, "deb"))
        for name, prefix in (("make", "opt/kws"), ("deb", "usr")):
            _build_clients(kernel, Path(scratch, name), Path(scratch, name, prefix))
            shutil.copytree(Path(scratch, name), roots / name, symlinks=True,
                            ignore=shutil.ignore_patterns("var", "*.o"))
    return roots


def check() -> ktap.Tally:
    """A guest tries both installations."""
    kernel = kernels.default()
    # The guest gets the libraries that kwsctl needs with our own build of it.
    files = {**build.modules(kernel), "installed": _installations(kernel),
             "kws/installed.sh": Path(__file__).with_name("installed.sh"),
             "kws/lib.sh": host.CHECKOUT / "selftests/lib.sh",
             "kws/ktap_helpers.sh": kernels.ktap_helpers(),
             **userland.references(kernel)}
    return ktap.count(guest.run(kernel, "install", "installed.sh\n", files, 900).check())
