# SPDX-License-Identifier: GPL-2.0
"""Debian packages, unpacked into the cache and never installed.

apt runs on the machine's sources but with a state of its own, so it needs no privilege.
"""

import dataclasses
import functools
import getpass
import re
import shutil
from pathlib import Path
from typing import Optional, Sequence

from scripts.vm import host

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@functools.cache
def _options(suite: str, arch: str, kind: str = "deb") -> list[str]:
    state = host.cache() / "-".join(filter(None, ["apt", suite, arch, kind.removeprefix("deb")]))
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    settings = [f"Dir::State::lists={state}/lists", f"Dir::Cache={state}",
                f"APT::Sandbox::User={getpass.getuser()}"]
    if suite or arch:
        settings.append("Dir::State::status=/dev/null")
    if arch:
        settings += [f"APT::Architecture={arch}", f"APT::Architectures={arch}"]
    if suite:
        mirrors = host.output(["apt-get", *_options("", ""), "indextargets", "--format",
                               "$(REPO_URI)", "Label: Debian"]).split()
        if not mirrors:
            raise host.Failure(f"apt knows no Debian mirror here, and {suite} is needed")
        (state / "sources.list").write_text(
            f"{kind} [signed-by={KEYRING}] {mirrors[0]} {suite} main\n")
        settings += [f"Dir::Etc::sourcelist={state}/sources.list", "Dir::Etc::sourceparts=-"]
    options = [word for setting in settings for word in ("-o", setting)]
    try:
        with host.locked(state.name):
            host.step("reading the package lists", ["apt-get", *options, "update"],
                      state / "update.log")
    except host.Failure as failure:
        # The repository that failed may be one that has no kernels.
        host.say(str(failure))
    return options


@dataclasses.dataclass(frozen=True)
class Archive:
    """The machine's own suites and architecture, or others on the same mirror."""
    suite: str = ""
    arch: str = ""

    def _apt(self, program: str, *words: str) -> list[str]:
        return [program, *_options(self.suite, self.arch), *words]

    def _field(self, package: str, name: str) -> str:
        try:
            record = host.output(self._apt("apt-cache", "show", "--no-all-versions", package))
        except host.Failure:
            return ""
        match = re.search(rf"^{name}: (.*)$", record, re.MULTILINE)
        return match[1] if match else ""

    def find(self, candidates: Sequence[str], series: str) -> Optional[str]:
        """The first package that apt offers in a version of this kernel series."""
        if not host.which("apt-get"):
            return None
        return next((package for package in candidates
                     if self._field(package, "Version").startswith(f"{series}.")), None)

    def search(self, pattern: str) -> list[str]:
        listing = host.output(self._apt("apt-cache", "search", "--names-only", pattern))
        return [line.split()[0] for line in listing.splitlines()]

    def dependencies(self, package: str, pattern: str) -> list[str]:
        """The direct dependencies whose names match."""
        names = [entry.split()[0] for entry in self._field(package, "Depends").split(",") if entry]
        return [name for name in names if re.match(pattern, name)]

    def closure(self, packages: Sequence[str]) -> list[str]:
        listing = host.output(self._apt("apt-cache", "depends", "--recurse", "--important",
                                        *packages))
        return re.findall(r"^\w\S*$", listing, re.MULTILINE)

    def unpack(self, packages: Sequence[str], root: Path, keep: bool = False) -> None:
        """Make root hold the packages' files and, unless told to keep them, no others."""
        if not keep:
            shutil.rmtree(root, ignore_errors=True)
        debs = root / "debs"
        debs.mkdir(parents=True)
        host.step(f"fetching {packages[0]}{' and more' * (len(packages) > 1)} into {root}",
                  self._apt("apt-get", "download", *packages), root / "download.log", cwd=debs)
        for deb in sorted(debs.glob("*.deb")):
            host.output(["dpkg-deb", "-x", deb, root])
        shutil.rmtree(debs)

    def cached(self, name: str, packages: Sequence[str], whole: bool = False) -> Path:
        """The entry of the cache that holds the packages and, if whole, all that they need."""
        return host.cached(name, lambda root: self.unpack(
            self.closure(packages) if whole else packages, root))


def source(package: str, suite: str) -> Path:
    """The upstream tree of a source package."""
    def fill(root: Path) -> None:
        shutil.rmtree(root, ignore_errors=True)
        (root / "tree").mkdir(parents=True)
        host.step(f"downloading the source of {package}",
                  ["apt-get", *_options(suite, "", "deb-src"), "source", "--download-only",
                   package], root / "download.log", cwd=root)
        host.output(["tar", "-xf", next(root.glob("*.orig.tar.?z")), "-C", root / "tree",
                     "--strip-components=1"])

    return host.cached(f"source-{package}-{suite}", fill) / "tree"
