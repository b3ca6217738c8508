#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# torture.sh SECONDS: runs kws_torture.ko, with small rings, and prints its counts.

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

run_tests ledger_balances
ktap_print_msg "seed $SEED"
dmesg | sed -n 's/.*kws_torture: /# /p'
