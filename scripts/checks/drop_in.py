# SPDX-License-Identifier: GPL-2.0
"""Tests of the drop-in on the host: what its header refuses, and what make try says."""

import re
import subprocess
import tempfile
from pathlib import Path

from scripts.checks import ktap
from scripts.vm import host, kernels

HEADER = host.CHECKOUT / "kmod/include/kws/workqueue.h"
CONVERT = "-include kws/workqueue.h"
PLAIN = (host.CHECKOUT / "samples/kws_plain.c").read_text()

# Exports of kernel/workqueue.c that are right as they are: they use the kernel's own queues, or
# only describe the caller, or only tell debugobjects about an idle item.
HARMLESS = re.compile(r"system_\w*wq|work_on_cpu\w*|execute_in_process_context|set_worker_desc"
                      r"|__warn_flushing_systemwide_wq|__init_work|destroy_\w*work_on_stack")
UNCOVERED = {"attrs": "apply_workqueue_attrs(wq, NULL)", "min": "workqueue_set_min_active(wq, 1)",
             "rescuer": "current_is_workqueue_rescuer()", "timer": "delayed_work_timer_fn(NULL)"}


def _unknown_exports() -> list[str]:
    source = (kernels.source() / "kernel/workqueue.c").read_text()
    known = re.findall(r"redefine_extname (\w+)|KWS_WQ_UNCOVERED \w+ (\w+)\(", HEADER.read_text())
    exports = set(re.findall(r"(?m)^EXPORT_SYMBOL\w*\((\w+)\)", source))
    return sorted(name for name in exports - {"".join(pair) for pair in known}
                  if not HARMLESS.fullmatch(name))


def check_header() -> ktap.Tally:
    sources = {name: f"#include <linux/workqueue.h>\nvoid use(struct workqueue_struct *wq);\n"
                     f"void use(struct workqueue_struct *wq) {{ {call}; }}\n"
               for name, call in UNCOVERED.items()}
    wanted = [rf"/{name}\.c:.*error: .*does not cover this call" for name in sources]
    sources["flag"] = ("#include <linux/sched.h>\nbool use(void);\n"
                       "bool use(void) { return is_percpu_thread() &&\n"
                       "current->flags & PF_WQ_WORKER; }\n")
    wanted.append(r"/flag\.c:4:.*error: .*poisoned .PF_WQ_WORKER")
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        for name, text in sources.items():
            Path(scratch, f"{name}.c").write_text(text)
        Path(scratch, "late.c").write_text(
            "#include <linux/workqueue.h>\n#include <kws/workqueue.h>\n")
        Path(scratch, "include").symlink_to(host.CHECKOUT / "kmod/include")
        objects = [f"{name}.o" for name in [*sources, "late"]]
        Path(scratch, "Kbuild").write_text(
            f"obj-m := {' '.join(objects)}\nccflags-y := -I$(src)/include\n" +
            "".join(f"CFLAGS_{name}.o := {CONVERT}\n" for name in sources))
        log = subprocess.run(["make", "-k", "-C", kernels.default().headers, f"M={scratch}",
                              *objects], env=host.environment(), text=True,
                             capture_output=True).stderr
    failures = [f"no compiler error matches {pattern}:\n{log}"
                for pattern in [*wanted, r"error: #error .*must come before"]
                if not re.search(pattern, log)]
    if unknown := _unknown_exports():
        failures.append(f"the header neither covers nor refuses {', '.join(unknown)}")
    return ktap.Tally(len(objects) + 1 - len(failures), failures)


def _try(scratch: Path, source: str, script: str) -> "subprocess.CompletedProcess[str]":
    module = scratch / "a $module's place"
    module.mkdir(exist_ok=True)
    (module / "Kbuild").write_text("obj-m := tried.o\n")
    (module / "tried.c").write_text(source)
    (scratch / "run").write_text(script)
    return subprocess.run(["make", "-s", "try", f"MODULE={module}",
                           f"RUN={scratch / 'run' if script else ''}"], cwd=host.CHECKOUT,
                          env=host.environment(), text=True, capture_output=True)


def check_try() -> ktap.Tally:
    def with_line(line: str) -> str:
        return PLAIN.replace("\tatomic_inc(&done);\n", f"\t{line}\n")

    # The module's source, the script, whether make try succeeds, and what it must say.
    cases = [
        (PLAIN, "grep -q ^tried /proc/modules\n", True,
         r"plain +kws, which ran 1000 items[\s\S]*\nmedian +\d"),
        (PLAIN.replace("WQ_UNBOUND, 0", "WQ_UNBOUND, 1"), "", True,
         "the kernel, because its max_active is 1"),
        (with_line("if (current->flags & PF_WQ_WORKER) atomic_inc(&done);"), "", False,
         r"does not build with kws: .*tried\.c:\d+.*poisoned .PF_WQ_WORKER"),
        (with_line("no_such_call();"), "", False, "even without kws: .*no_such_call"),
        (with_line("delayed_work_timer_fn(NULL);"), "", False,
         "does not build with kws: .*delayed_work_timer_fn"),
        (PLAIN, "false\n", False, "The script failed on the converted build"),
        (PLAIN, "[ $BUILD != stock ]\n", False, "The script failed on the stock build"),
        (PLAIN, "true\r\n", False, "has CR or CRLF line ends"),
        (PLAIN, "#!/bin/sh\rfalse\r", False, "has CR or CRLF line ends"),
    ]
    tally = ktap.Tally()
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        for source, script, succeeds, pattern in cases:
            done = _try(Path(scratch), source, script)
            said = done.stdout + done.stderr
            if (done.returncode == 0) == succeeds and re.search(pattern, said):
                tally.passed += 1
            else:
                tally.failures.append(f"make try did not say {pattern!r}:\n{said}")
    return tally
