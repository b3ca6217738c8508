# SPDX-License-Identifier: GPL-2.0
"""One boot of one guest: its files, its machine, and whether it ended well.

A guest has no disk and no network. Its files arrive in the initramfs. The first serial port
carries the kernel log and the second the script's output.
"""

import contextlib
import dataclasses
import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Mapping, Sequence

from scripts.vm import host, kernel_log, qemu, userland
from scripts.vm.kernels import Kernel

INIT = Path(__file__).parent / "init.sh"
# The CPUs take turns on one thread, and each instruction of any of them is a nanosecond.
COUNTING = ["-accel", "tcg,thread=single", "-icount", "shift=0,sleep=off"]

# A line of output that starts with this is not echoed.
QUIET = "~"

# Ends every guest, in whichever thread. A signal handler sets it, and so can take no lock.
stopping = False


@dataclasses.dataclass
class Outcome:
    output: str
    # Empty only if the success token arrived and the kernel log is clean.
    problems: list[str]

    def check(self) -> str:
        """The output of a guest that has to end well."""
        if self.problems:
            raise host.Failure("\n".join(["the guest has failed", *self.output.splitlines()[-15:],
                                          *self.problems]))
        return self.output


def describe(kernel: Kernel, cpus: int, counted: bool = False) -> str:
    if kernel.arch == "um":
        how = "User-Mode Linux"
    else:
        emulated = counted or not qemu.has_kvm()
        major, minor = qemu.version(qemu.command(kernel.arch, emulated)[0])
        how = f"QEMU {major}.{minor} with {'emulation' if emulated else 'KVM'}"
    return f"Linux {kernel.release}, {cpus} CPUs, {how} on {host.cpu_model()}"


def _exit_if_stopping() -> None:
    """Not with a Failure, which would count as a test's."""
    if stopping:
        raise SystemExit(1)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy(source, target)


def _copy_libraries(root: Path, program: Path) -> None:
    with open(program, "rb") as file:
        if file.read(4) != b"\x7fELF":
            return
    # ldd fails on a static program, which needs nothing, and on a foreign one.
    listing = subprocess.run(["ldd", program], text=True, capture_output=True).stdout
    for library in re.findall(r"(/\S+) \(0x", listing):
        _copy(Path(library), root / library.lstrip("/"))


def _pack(root: Path, files: Mapping[str, Path], script: str, token: str) -> Path:
    for name, source in files.items():
        _copy(source, root / name)
        if source.is_file() and os.access(source, os.X_OK):
            _copy_libraries(root, source)
    (root / "init").chmod(0o755)
    (root / "script").write_text(script)
    (root / "token").write_text(token + "\n")

    names = b"".join(os.fsencode(path.relative_to(root)) + b"\0" for path in root.rglob("*"))
    archive = root.with_suffix(".cpio")
    with open(archive, "wb") as file:
        subprocess.run(["cpio", "--quiet", "-0", "-o", "-H", "newc", "-R", "0:0"],
                       input=names, stdout=file, cwd=root, check=True)
    return archive


def clock_options(counted: bool = False) -> list[str]:
    """A guest's time stamp counter is an x86 host's, which does two BogoMIPS for each MHz. On a
    busy host the guest's own measurement can be wrong tenfold, and so can every time-out in it.
    A counted guest's ticks once for each instruction."""
    rate = re.search(r"^bogomips\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    khz = 1_000_000 if counted else round(float(rate[1]) * 500) if rate else 0
    return ["no_timer_check", "tsc=reliable", *[f"tsc_early_khz={khz}"] * bool(khz)]


def _qemu(kernel: Kernel, initramfs: Path, cpus: int, megabytes: int, ports: list[int],
          options: Sequence[str], counted: bool) -> list[host.Arg]:
    emulated = counted or kernel.arch == "arm64" or not qemu.has_kvm()
    accelerator = COUNTING if counted else ["-accel", "tcg,thread=multi" if emulated else "kvm"]
    if kernel.arch == "arm64":
        machine = ["-machine", "virt", "-cpu", "neoverse-n1",
                   "-device", "pci-serial,chardev=output"]
        options = ["console=ttyAMA0", "KWS_OUTPUT=/dev/ttyS0", *options]
    else:
        machine = ["-cpu", "max" if emulated else "host",
                   "-device", "isa-serial,chardev=output,index=1"]
        options = ["console=ttyS0", *clock_options(counted), *options]
    return [*qemu.command(kernel.arch, emulated), *accelerator, *machine, "-nodefaults",
            "-display", "none", "-nic", "none", "-no-reboot", "-smp", str(cpus),
            "-m", str(megabytes), "-serial", f"file:/dev/fd/{ports[0]}",
            "-chardev", f"file,id=output,path=/dev/fd/{ports[1]}",
            "-kernel", kernel.image, "-initrd", initramfs, "-append", " ".join(options)]


def _uml(kernel: Kernel, initramfs: Path, cpus: int, megabytes: int, ports: list[int],
         options: Sequence[str]) -> list[host.Arg]:
    return [kernel.image, f"ncpus={cpus}", "seccomp=on", f"mem={megabytes // 2}M",
            f"initrd={initramfs}", f"uml_dir={initramfs.parent}", "con=null", "ssl=null",
            f"con0=null,fd:{ports[0]}", f"ssl1=null,fd:{ports[1]}", "console=tty0", *options,
            "loglevel=1"]


def _watch(process: "subprocess.Popen[bytes]", output: Path, seconds: int, token: str,
           echo: bool) -> bool:
    """Wait for the guest to end, and end it at the time limit. True if it ended by itself."""
    start = time.monotonic()
    shown, reported = 0, start
    try:
        while True:
            ended = process.poll() is not None
            lines = [line for line in output.read_text(errors="replace").split("\n")[:-1]
                     if not line.startswith(QUIET)]
            if echo:
                for line in lines[shown:]:
                    if line != token:
                        print(line, flush=True)
                        reported = time.monotonic()
                shown = len(lines)
            if ended or time.monotonic() - start > seconds:
                return ended
            if time.monotonic() - reported > 30:
                reported = time.monotonic()
                host.say(f"  {reported - start:4.0f} s  {lines[-1][:70] if lines else 'running'}")
            _exit_if_stopping()
            time.sleep(0.25)
    finally:
        # User-Mode Linux is several processes.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def run(kernel: Kernel, name: str, script: str, files: Mapping[str, Path], seconds: int,
        cpus: int = 2, options: Sequence[str] = (), machine: Sequence[str] = (),
        warns: bool = False, echo: bool = False, counted: bool = False) -> Outcome:
    """Boot, run a shell script in /kws, and power off.

    files maps paths in the guest to files or directories here. options go to the kernel and
    machine to QEMU. With warns, a warning does not panic, and must have been declared.
    A counted guest's clock counts instructions.
    """
    _exit_if_stopping()
    host.LOGS.mkdir(parents=True, exist_ok=True)
    console, output = host.LOGS / f"{name}.console", host.LOGS / f"{name}.out"
    token = "kws-success-" + secrets.token_hex(8)
    options = ["loglevel=5", "console_msg_format=syslog", "panic=-1", "oops=panic",
               "printk.devkmsg=on", f"panic_on_warn={int(not warns)}", *options]
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch, \
            open(console, "w") as console_file, open(output, "w") as output_file:
        initramfs = _pack(Path(scratch, "root"), {"init": INIT, **userland.base(kernel), **files},
                          script, token)
        ports = [console_file.fileno(), output_file.fileno()]
        megabytes = 1408 + 64 * cpus + 3 * (initramfs.stat().st_size >> 20)
        if kernel.arch == "um":
            command = _uml(kernel, initramfs, cpus, megabytes, ports, options)
        else:
            command = _qemu(kernel, initramfs, cpus, megabytes, ports, options, counted)
        with subprocess.Popen([*command, *machine], stdin=subprocess.DEVNULL, pass_fds=ports,
                              stdout=subprocess.DEVNULL, start_new_session=True,
                              stderr=console_file if kernel.arch == "um" else None) as process:
            ended = _watch(process, output, seconds, token, echo)

    text = output.read_text(errors="replace")
    problems = kernel_log.problems(console.read_text(errors="replace"))
    if not ended:
        problems.append(f"the guest was still running after {seconds} s")
    elif token not in text.splitlines():
        problems.append("the success token did not arrive")
    if problems:
        problems.append(f"the logs are {console} and {output}")
    return Outcome(text.replace(token + "\n", ""), problems)
