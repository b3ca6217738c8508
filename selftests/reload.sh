#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# reload.sh [CYCLES]: loading and unloading. On the debug kernel, kmemleak has the last word.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

cycles=${1:-200}

begin

bad_ring_size_is_refused() {
	for slots in 0 1 3 100; do
		expect_log "ring_slots=$slots is not a power of two"
		# busybox tries again with a second system call.
		allow_log "ring_slots=$slots is not a power of two"
		insmod "$MODULES/kws.ko" ring_slots=$slots && return 1
	done
	[ ! -e /dev/kws ]
}

sample_clients_run() {
	load kws
	for sample in hello loop frames stream; do
		load kws_$sample
		rmmod kws_$sample
	done
	new_log | grep 'kws_loop: the squares add up to 333283335000$'
	new_log | grep 'kws_frames: fib(20) is 6765$'
	[ "$(new_log | sed -n 's/.*kws_stream: sent packet //p' | xargs)" = '0 1 2 3 4 5 6 7' ]
	[ "$(new_log | grep -c 'kws_hello: task [0-7] ran')" -eq 8 ]
	rmmod kws
}

open_device_pins_the_module() {
	load kws
	[ "$(stat -c %a /dev/kws)" = 600 ]
	exits 1 rmmod kws 3</dev/kws
	rmmod kws
}

notifiers() {
	load kws_test_notifiers
	cat /sys/module/kws_test_notifiers/parameters/state
	rmmod kws_test_notifiers
}

# They cost every context switch a test. A virtual machine keeps them on too.
unloading_switches_the_notifiers_off() {
	[ "$(notifiers)" = "$notifiers_at_first" ]
	load kws
	[ "$(notifiers)" != off ]
	rmmod kws
	[ "$(notifiers)" = "$notifiers_at_first" ]
}

many_cycles_leave_nothing() {
	for cycle in $(seq "$cycles"); do
		load kws
		if [ $((cycle % 10)) -eq 0 ]; then
			load kws_ops
			kwsctl run nop "$here/settings" >/dev/null
			rmmod kws_ops
		fi
		rmmod kws
	done
	cat /proc/[0-9]*/comm /proc/modules 2>/dev/null | exits 1 grep '^kws'
	[ ! -e /dev/kws ] && [ ! -e /sys/kernel/debug/kws ]
}

notifiers_at_first=$(notifiers)
run_tests bad_ring_size_is_refused sample_clients_run open_device_pins_the_module \
	unloading_switches_the_notifiers_off many_cycles_leave_nothing
