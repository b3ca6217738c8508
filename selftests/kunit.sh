#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs the KUnit suites of the deque and the inbox, and prints their results as one KTAP document.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

begin
modprobe -q kunit enable=1 2>/dev/null
needs "$MODULES/kws_kunit.ko" CONFIG_KUNIT
needs /sys/kernel/debug/kunit CONFIG_KUNIT_DEBUGFS
load kws
load kws_kunit seed="$SEED"
set -- /sys/kernel/debug/kunit/kws_*/results
needs "$1" kunit.enable=1
printf 'KTAP version 1\n1..%d\n' $#
awk 'FNR == 1 { suite++ } /not ok / { failed = 1 }
	FNR > 2 { sub(/^(not )?ok 1 /, (/^not/ ? "not ok " : "ok ") suite " "); print }
	END { exit failed }' "$@"
