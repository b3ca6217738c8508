#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# contracts.sh TAG [PARAMETER]...: loads kws.ko with the parameters, and runs the tests of
# kws_contracts.ko that have the tag:
#
#   quiet    those that log nothing
#   bare     likewise, and they must not need the watchdog
#   large    those that take long
#   misuse   those that provoke a warning
#   hotplug  those that take CPUs offline
#   late     needs maxcpus=2 on 4 CPUs
#   isolated need 4 CPUs, of which 2 and 3 are isolated
#   freezer  need /sys/power/pm_test
#   reclaim  need fault injection
#   lockdep* each provokes a lockdep report, and so needs its own boot
#
# With wq- before the tag, they are the tests of kws_wq_contracts.ko.

# shellcheck source=selftests/lib.sh
. ./lib.sh

control=/sys/kernel/debug/kws_contracts
tag=$1
shift
insmod kws.ko "$@" && insmod kws_workloads.ko && insmod kws_contracts.ko seed="$SEED" || exit 1

modules="kws_contracts kws_workloads kws"
case $tag in
wq-*)
	insmod kws_wq.ko && insmod kws_wq_contracts.ko || exit 1
	modules="kws_wq_contracts kws_wq $modules"
	tag=${tag#wq-}
	;;
esac

case $tag in
hotplug) echo 1 | tee /sys/devices/system/cpu/cpu[1-3]/online >/dev/null ;;
lockdep*) touch /tmp/lockdep-report-expected ;;
esac

tests=$(grep -E " $tag( |\$)" $control | cut -d' ' -f1 | grep -E "${CASES:-.}")
ktap_print_header
ktap_print_msg "seed $SEED"
ktap_set_plan "$(echo "$tests" | wc -w)"
for test in $tests; do
	ktap_print_msg "$(cut -d' ' -f1 /proc/uptime) s: $test"
	if echo "$test" >$control; then
		ktap_test_pass "$test"
	else
		ktap_test_fail "$test"
	fi
done
# shellcheck disable=SC2086
rmmod $modules
