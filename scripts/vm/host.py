# SPDX-License-Identifier: GPL-2.0
"""The machine that runs the guests: its cache, its tools and its commands."""

import contextlib
import fcntl
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable, Iterator, Mapping, Optional, Sequence, Union

Arg = Union[str, Path]

CHECKOUT = Path(__file__).resolve().parents[2]
LOGS = CHECKOUT / "build/logs"
JOBS = f"-j{len(os.sched_getaffinity(0))}"

# A command, or the path of a header, and the Debian package that has it.
BUILD_TOOLS = {"make": "make", "gcc": "gcc", "/usr/include/stdio.h": "libc6-dev",
               "/usr/include/libelf.h": "libelf-dev"}
TRACE_TOOLS = {"pkg-config": "pkg-config", "/usr/include/tracefs/tracefs.h": "libtracefs-dev",
               "/usr/include/traceevent/event-parse.h": "libtraceevent-dev"}
GUEST_TOOLS = {"qemu-system-x86_64": "qemu-system-x86", "busybox": "busybox-static",
               "cpio": "cpio", "modprobe": "kmod", "xz": "xz-utils", "zstd": "zstd"}
ARM64_TOOLS = {"qemu-system-aarch64": "qemu-system-arm",
               "aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu",
               "/usr/aarch64-linux-gnu/include/stdio.h": "libc6-dev-arm64-cross"}
KERNEL_TOOLS = {"flex": "flex", "bison": "bison", "bc": "bc", "perl": "perl"}


class Failure(Exception):
    """An error whose message tells the user all that they need."""


def repeats(name: str) -> int:
    """The number in that option of make, by default 1."""
    value = os.environ.get(name) or "1"
    if not re.fullmatch(r"[1-9]\d{0,3}", value):
        raise Failure(f"{name}={value} is not a number from 1 to 9999")
    return int(value)


def say(text: str) -> None:
    print(f"kws: {text}", file=sys.stderr, flush=True)


def cpu_model() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else "some CPU"


def cache() -> Path:
    """Where downloads and kernels are kept, outside the checkout."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kws"
    path = Path(os.environ.get("KWS_CACHE") or default).resolve()
    path.mkdir(parents=True, exist_ok=True)
    return path


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep other checkouts and threads away from one entry of the cache."""
    with open(cache() / f".{name}.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """An entry of the cache. fill makes it once, and again if it was interrupted."""
    root = cache() / name
    with locked(name):
        if not (root / "ready").exists():
            fill(root)
            (root / "ready").touch()
    return root


def environment() -> dict[str, str]:
    """Ours, less what a calling make would pass on to Kbuild, plus the sbin directories."""
    env = {name: value for name, value in os.environ.items()
           if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "KDIR", "KWS")}
    env["PATH"] = env.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    return env


def which(tool: str) -> Optional[str]:
    if tool.startswith("/"):
        return tool if os.path.exists(tool) else None
    return shutil.which(tool, path=environment()["PATH"])


def output(command: Sequence[Arg], cwd: Optional[Path] = None) -> str:
    """Run a short command and return what it printed."""
    done = subprocess.run(command, cwd=cwd, env=environment(), text=True, capture_output=True)
    if done.returncode:
        raise Failure(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def source_files(*patterns: str) -> list[str]:
    """What git has, or would add."""
    listing = output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                      *patterns], CHECKOUT)
    return [name for name in listing.split("\0")[:-1] if (CHECKOUT / name).exists()]


def step(title: str, command: Sequence[Arg], log: Path, cwd: Optional[Path] = None) -> None:
    """Run a long command into a log, with a sign of life every 20 seconds."""
    say(title)
    log.parent.mkdir(parents=True, exist_ok=True)
    start = time.monotonic()
    with open(log, "w") as file, subprocess.Popen(
            command, cwd=cwd, env=environment(), stdin=subprocess.DEVNULL,
            stdout=file, stderr=subprocess.STDOUT) as child:
        while child.returncode is None:
            try:
                child.wait(20)
            except subprocess.TimeoutExpired:
                say(f"  {time.monotonic() - start:4.0f} s  {tail(log, 1).strip()[:70]}")
    if child.returncode:
        raise Failure(f"{title} failed:\n{tail(log, 40)}\nThe whole log is {log}")


def tail(file: Path, lines: int) -> str:
    return "\n".join(file.read_text(errors="replace").splitlines()[-lines:])


def need(tools: Mapping[str, str]) -> None:
    """Install the tools that are missing. Nothing else here uses sudo."""
    missing = {tool: package for tool, package in tools.items() if not which(tool)}
    if not missing:
        return
    packages = sorted(set(missing.values()))
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if not all(map(which, ["apt-get", *sudo])):
        raise Failure(f"please install these tools: {', '.join(missing)} "
                      f"(Debian's packages: {' '.join(packages)})")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c"]
    # One unreachable repository fails the update; only the install decides.
    install = "apt-get -q update; apt-get -qy --no-install-recommends install " + " ".join(packages)
    title = f"installing with {' '.join(sudo + ['apt-get'])}: {' '.join(packages)}"
    # Its prompt for a password must not mix with the signs of life.
    if sudo and subprocess.run(["sudo", "-p", "kws: to install packages, %p's password: ",
                                "true"]).returncode:
        raise Failure(f"sudo has refused; please install {' '.join(packages)}")
    with locked("apt-get"):
        step(title, [*apt, install], LOGS / f"apt-{packages[0]}.log")
