# SPDX-License-Identifier: GPL-2.0
"""The kselftests as a stranger runs them: on Debian's own programs, and with no help from us.

The guest has more CPUs than the tests want, and lacks some programs, so that some tests must skip.
"""

import re

from scripts.checks import kselftest, ktap
from scripts.vm import debian, guest, kernels, userland

PACKAGES = ["dash", "coreutils", "diffutils", "findutils", "grep", "sed", "mawk", "mount", "kmod",
            "util-linux", "libtracefs1", "jq", "zstd", "fsverity", "xxhash"]
CPUS = 5
# In a guest these take long, and they use nothing that the others do not.
LEFT_OUT = "explore_test|large"
SCRIPT = f"""cd /debian
mkdir -p dev proc sys tmp && ln -s mawk usr/bin/awk
for directory in dev proc sys; do mount -o rbind /$directory $directory; done
state() {{ cat /proc/mounts /sys/devices/system/cpu/online /sys/power/pm_test; ls tmp; }}
state >/tmp/before
chroot . /usr/bin/env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin /bin/sh -ec '
    cd /{kselftest.TOP}
    grep -Ev "{LEFT_OUT}" kselftest-list.txt >/list && mv /list kselftest-list.txt
    KSELFTEST_RELOAD_SH_ARGS=10 ./run_kselftest.sh'
state | diff /tmp/before -
! grep kws /proc/modules
"""
# The others need a debug kernel, fio, or builds of the kernel's own modules.
MUST_RUN = ("contracts", "torture", "device", "kwsctl", "ops", "observe", "cpuset", "reload")


def check() -> ktap.Tally:
    kernel = kernels.default()
    files = {"debian": debian.Archive().cached("userland-amd64", PACKAGES, whole=True),
             f"debian/{kselftest.TOP}": kselftest.install(kernel),
             **userland.kernel_modules(kernel, ["fuse", "loop"])}
    outcome = guest.run(kernel, "machine", SCRIPT, files, 2400, CPUS, warns=True)
    failures = outcome.problems + re.findall(r"(?m)^(?:# )?not ok .*$", outcome.output)
    failures += [f"no reason: {line}" for line in re.findall(r"(?m)^# .*# SKIP *$", outcome.output)]
    failures += [f"{name}.sh has not passed" for name in MUST_RUN
                 if not re.search(rf"(?m)^ok \d+ selftests: kws: {name}\.sh$", outcome.output)]
    return ktap.Tally(len(re.findall(r"(?m)^# ok [^#\n]*$", outcome.output)), failures)
