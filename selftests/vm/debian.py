# SPDX-License-Identifier: GPL-2.0
"""Debian packages, unpacked into the cache and never installed.

apt runs on the machine's sources but with a state of its own, so it needs no privilege.
"""

import functools
import getpass
import re
import shutil
from pathlib import Path
from typing import Optional, Sequence

import host

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@functools.cache
def _options(suite: str = "") -> list[str]:
    """For the machine's own suites, or for another one on the same mirror."""
    state = host.cache() / f"apt{suite and '-'}{suite}"
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    options = ["-o", f"Dir::State::lists={state}/lists", "-o", f"Dir::Cache={state}",
               "-o", f"APT::Sandbox::User={getpass.getuser()}"]
    if suite:
        mirrors = host.output(["apt-get", *_options(), "indextargets", "--format", "$(REPO_URI)",
                               "Label: Debian"]).split()
        if not mirrors:
            raise host.Failure(f"apt knows no Debian mirror here, and {suite} is needed")
        (state / "sources.list").write_text(
            f"deb [signed-by={KEYRING}] {mirrors[0]} {suite} main\n")
        options += ["-o", f"Dir::Etc::sourcelist={state}/sources.list",
                    "-o", "Dir::Etc::sourceparts=-", "-o", "Dir::State::status=/dev/null"]
    try:
        host.step("reading the package lists", ["apt-get", *options, "update"],
                  state / "update.log")
    except host.Failure as failure:
        # The repository that failed may be one that has no kernels.
        host.say(str(failure))
    return options


def _field(package: str, name: str) -> str:
    try:
        record = host.output(["apt-cache", *_options(), "show", "--no-all-versions", package])
    except host.Failure:
        return ""
    match = re.search(rf"^{name}: (.*)$", record, re.MULTILINE)
    return match[1] if match else ""


def find(candidates: Sequence[str], series: str) -> Optional[str]:
    """The first package that apt offers in a version of this kernel series."""
    if not host.which("apt-get"):
        return None
    return next((package for package in candidates
                 if _field(package, "Version").startswith(f"{series}.")), None)


def dependencies(package: str, pattern: str) -> list[str]:
    """The direct dependencies whose names match."""
    names = [entry.split()[0] for entry in _field(package, "Depends").split(",") if entry]
    return [name for name in names if re.match(pattern, name)]


def unpack(packages: Sequence[str], root: Path, suite: str = "") -> None:
    """Make root hold the packages' files and nothing else."""
    shutil.rmtree(root, ignore_errors=True)
    debs = root / "debs"
    debs.mkdir(parents=True)
    host.step(f"downloading {' '.join(packages)}",
              ["apt-get", *_options(suite), "download", *packages], root / "download.log",
              cwd=debs)
    for deb in sorted(debs.glob("*.deb")):
        host.step(f"unpacking {deb.name.split('_')[0]} into {root}",
                  ["dpkg-deb", "-x", deb, root], root / "unpack.log")
    shutil.rmtree(debs)
