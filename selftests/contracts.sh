#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# contracts.sh [TAG]: runs the tests of kws_contracts.ko that have the tag. CASES is a pattern for
# their names.
#
#   quiet    those that log nothing
#   bare     likewise, with rings that grow all the time, and no watchdog to hide a lost wake-up
#   large    those that take long
#   misuse   those that provoke a warning
#   hotplug  those that take CPUs offline
#   late     a CPU comes online for the first time, if the kernel was booted with maxcpus=2
#   isolated CPUs 2 and 3 of 4 are isolated
#   masked   the kernel was booted with workqueue.unbound_cpus=0
#   freezer  the system suspends
#   reclaim  allocations fail
#   lockdep1 to lockdep5: each provokes a report, after which lockdep is off until the next boot.
#            So these run only when they are named.
#
# With wq- before the tag, they are the tests of kws_wq_contracts.ko.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# -gt 0 ] || run_each quiet bare large misuse hotplug late isolated freezer reclaim \
	wq-quiet wq-bare wq-large wq-misuse wq-hotplug wq-isolated wq-masked wq-freezer wq-reclaim

control=/sys/kernel/debug/kws_contracts
failslab=/sys/kernel/debug/failslab
tag=${1#wq-}
cpus=2
parameters=''

begin
case $tag in
bare) cpus=4 parameters='ring_slots=2 watchdog_ms=3600000' ;;
misuse) will_warn ;;
hotplug)
	needs /sys/devices/system/cpu/cpu3/online "4 CPUs, and CPU hotplug"
	cpus=4
	;;
late)
	needs /sys/devices/system/cpu/cpu3/online "4 CPUs, and CPU hotplug"
	parameters=watchdog_ms=3600000
	;;
isolated)
	grep -qw isolcpus=2 /proc/cmdline || skip "needs isolcpus=2"
	grep -qsx 3 /sys/devices/system/cpu/nohz_full || skip "needs nohz_full=3"
	cpus=4
	;;
masked)
	grep -qw workqueue.unbound_cpus=0 /proc/cmdline || skip "needs workqueue.unbound_cpus=0"
	;;
freezer)
	use_freezer
	cpus=4
	;;
reclaim)
	needs $failslab "CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_DEBUG_FS"
	;;
lockdep*)
	grep -qs 'debug_locks: *1' /proc/lockdep_stats || skip "needs lockdep, before its first report"
	will_warn
	;;
esac
use_cpus $cpus
use_failslab

# shellcheck disable=SC2086
load kws $parameters
load kws_workloads
load kws_contracts seed="$SEED"
if [ "$tag" != "$1" ]; then
	load kws_wq
	load kws_wq_contracts
fi

tests=$(grep -E " $tag( |\$)" $control | cut -d' ' -f1 | grep -E "${CASES:-.}")
[ -n "$tests" ] || skip "no test has the tag $1${CASES:+ and matches $CASES}"
ktap_print_header
ktap_print_msg "seed $SEED"
ktap_set_plan "$(echo "$tests" | wc -w)"
for name in $tests; do
	echo "<4>kws-test: note: $name" >/dev/kmsg
	if echo "$name" >$control; then
		ktap_test_pass "$name"
	else
		new_log | sed -n "/ $name\$/,\$s/.*kws_contracts: /# /p"
		ktap_test_fail "$name"
	fi
done
ktap_finished
