#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# torture.sh SECONDS [wq]: runs kws_torture.ko, with small rings, or else kws_wq_torture.ko, and
# prints its counts.

# shellcheck source=selftests/lib.sh
. ./lib.sh

seconds=$1
failslab=/sys/kernel/debug/failslab
if [ -d $failslab ]; then
	# While kthreadd starves, it fails the kernel's own workqueues too.
	echo "<4>kws-test: allow: workqueue: Failed to create a worker thread" >/dev/kmsg
	echo "<4>kws-test: allow: workqueue: Failed to allocate a worker" >/dev/kmsg
	echo Y >$failslab/task-filter
	echo -1 >$failslab/times
	echo 30 >$failslab/probability
fi

ledger_balances() {
	insmod kws.ko ring_slots=2
	insmod kws_workloads.ko
	insmod kws_torture.ko seconds="$seconds" seed="$SEED"
	rmmod kws_torture kws_workloads kws
}

drop_in_ledger_balances() {
	local suspend=0

	if [ -e /sys/power/pm_test ]; then
		echo freezer >/sys/power/pm_test
		suspend=1
	fi
	insmod kws.ko
	insmod kws_wq.ko
	insmod kws_wq_torture.ko seconds="$seconds" seed="$SEED" suspend=$suspend
	rmmod kws_wq_torture kws_wq kws
}

if [ "$2" = wq ]; then
	run_tests drop_in_ledger_balances
else
	run_tests ledger_balances
fi
ktap_print_msg "seed $SEED"
dmesg | sed -n "s/.*kws_${2:+wq_}torture: /# /p"
