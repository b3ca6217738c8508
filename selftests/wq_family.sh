#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# wq_family.sh [TEST]...: modules that use a converted module's queue, with and without the drop-in.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

calls='flush flush_items drain cancel rearm destroy'
queues=/sys/kernel/debug/kws_wq/queues
ms=/sys/module/kws_test_maker/parameters/ms

begin
load kws
load kws_wq
load kws_test_library

# is_served_by SERVER NOTE
is_served_by() {
	grep "^family $1 .* $2\$" $queues
}

unconverted_calls_mean_what_they_did() {
	for user in direct indirect; do
		for call in $calls; do
			load kws_test_maker ms=100
			is_served_by kws wq
			mark_log
			load kws_test_$user call="$call"
			is_served_by kernel unconverted
			[ "$(new_log | grep -c "queue family: unconverted: module kws_test_$user")" -eq 1 ]
			rmmod kws_test_$user kws_test_maker
		done
	done
}

converted_family_stays_on_kws() {
	for call in $calls; do
		load kws_test_maker ms=100
		load kws_test_converted call="$call"
		[ "$call" = destroy ] || is_served_by kws wq
		rmmod kws_test_converted kws_test_maker
	done
}

queue_made_beside_unconverted_code_is_the_kernels() {
	load kws_test_maker ms=0
	load kws_test_indirect
	rmmod kws_test_maker
	load kws_test_maker ms=0
	is_served_by kernel unconverted
	rmmod kws_test_maker kws_test_indirect
	load kws_test_maker ms=0
	is_served_by kws wq
	rmmod kws_test_maker
}

# The callbacks that kws is running do not return. Afterwards kws serves the queue as before.
load_is_refused_or_killed() {
	load kws_test_maker ms=3600000
	insmod "$MODULES/kws_test_direct.ko" &
	until is_served_by kernel unconverted; do
		sleep 0.1
	done
	kill -KILL $!
	exits 137 wait $!
	is_served_by kws wq

	# busybox's insmod tries a second system call when the first fails.
	allow_log 'kws_wq: cannot load kws_test_direct'
	mark_log
	insmod "$MODULES/kws_test_direct.ko" 2>&1 | grep 'resource busy'
	new_log | grep 'cannot load kws_test_direct.* maker_item_run.* of queue family does not return'
	is_served_by kws wq
	echo 0 >$ms
	rmmod kws_test_maker
}

queues_that_unconverted_code_destroyed_leave_no_entry() {
	load kws_test_maker ms=0
	load kws_test_direct call=destroy
	rmmod kws_test_direct kws_test_maker kws_test_library
	[ "$(wc -l <$queues)" -eq 1 ]
	load kws_test_library
}

bypass_can_be_set_at_load() {
	rmmod kws_test_library kws_wq
	load kws_wq 'bypass=other,fam*'
	load kws_test_library
	load kws_test_maker ms=0
	is_served_by kernel bypass
	echo >/sys/module/kws_wq/parameters/bypass
	is_served_by kws wq
	rmmod kws_test_maker
}

[ $# -gt 0 ] || set -- unconverted_calls_mean_what_they_did converted_family_stays_on_kws \
	queue_made_beside_unconverted_code_is_the_kernels load_is_refused_or_killed \
	queues_that_unconverted_code_destroyed_leave_no_entry bypass_can_be_set_at_load
run_tests "$@"
