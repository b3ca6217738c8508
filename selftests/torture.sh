#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# torture.sh [SECONDS [TEST]]: random calls, of which a ledger must balance at the end.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

seconds=${1:-15}
failslab=/sys/kernel/debug/failslab

begin
use_failslab
if [ -d $failslab ]; then
	# While kthreadd starves, it fails the kernel's own workqueues too.
	allow_log 'workqueue: Failed to create a worker thread' 'workqueue: Failed to allocate a worker'
	set_for_now $failslab/task-filter Y
	set_for_now $failslab/times -1
	set_for_now $failslab/probability 30
fi
note "seed $SEED"

# torture MODULE PARAMETER...: it does its work as it loads.
torture() {
	local status=0

	mark_log
	(load "$@" seconds="$seconds" seed="$SEED") || status=$?
	note "$(new_log | sed -n "s/.*$1: //p")"
	return $status
}

ledger_balances() {
	load kws ring_slots=2
	load kws_workloads
	torture kws_torture
	rmmod kws_torture kws_workloads kws
}

drop_in_ledger_balances() {
	local suspend=0

	[ ! -e /sys/power/pm_test ] || { use_freezer && suspend=1; }
	load kws
	load kws_wq
	torture kws_wq_torture suspend=$suspend
	rmmod kws_wq_torture kws_wq kws
}

# shellcheck disable=SC2086
run_tests ${2:-ledger_balances drop_in_ledger_balances}
