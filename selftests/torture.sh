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

# pick SALT WORD...: one of the words, by the seed.
pick() {
	local salt="$1"

	shift
	shift $(((SEED + salt) * 48271 % 2147483647 * 48271 % 2147483647 / 256 % $#))
	echo "$1"
}

# Until "$tmp/stop" appears. After an unconverted module, a set of queues stays with the kernel.
change_servers() {
	local turn=0 loads=0

	while [ ! -e "$tmp/stop" ]; do
		turn=$((turn + 4))
		pick $turn '' '' '' '*' 'torture?' torture0 torture1,torture2 torture3 \
			>/sys/module/kws_wq/parameters/bypass
		sleep "$(pick $((turn + 1)) 0 0.01 0.05 0.2 0.4)"
		[ $((turn % 128)) -eq 64 ] || continue
		load kws_test_indirect alone=0 call="$(pick $turn flush flush_items cancel rearm)"
		rmmod kws_test_indirect
		loads=$((loads + 1))
	done
	note "writes to bypass: $((turn / 4))"
	note "loads of an unconverted module: $loads"
}

drop_in_ledger_balances() {
	local suspend=0 status=0

	[ ! -e /sys/power/pm_test ] || { use_freezer && suspend=1; }
	load kws
	load kws_wq
	load kws_test_library
	# A module's load has the kernel call all CPUs, and one that is going offline may be left with
	# that interrupt, x86's 0xfc. kws calls only single CPUs, which has another vector.
	allow_log "APIC: Stale IRR: 10000000$(printf ',%08d' 0 0 0 0 0 0 0) ISR"
	change_servers &
	torture kws_wq_torture suspend=$suspend || status=$?
	touch "$tmp/stop"
	wait $!
	rmmod kws_wq_torture kws_test_library kws_wq kws
	return $status
}

# shellcheck disable=SC2086
run_tests ${2:-ledger_balances drop_in_ledger_balances}
