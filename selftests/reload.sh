#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Loading and unloading. On the debug kernel, kmemleak has the last word.

# shellcheck source=selftests/lib.sh
. ./lib.sh

bad_ring_size_is_refused() {
	for slots in 0 1 3 100; do
		expect_log "ring_slots=$slots is not a power of two"
		# busybox tries again with a second system call.
		expect_log "ring_slots=$slots is not a power of two"
		insmod kws.ko ring_slots=$slots && return 1
	done
	[ ! -e /dev/kws ]
}

sample_client_runs() {
	insmod kws.ko
	insmod kws_hello.ko
	[ "$(dmesg | grep -c 'kws_hello: task [0-7] ran')" -eq 8 ]
	rmmod kws_hello kws
}

open_device_pins_the_module() {
	insmod kws.ko
	[ "$(stat -c %a /dev/kws)" = 600 ]
	exits 1 rmmod kws 3</dev/kws
	rmmod kws
}

two_hundred_cycles_leave_nothing() {
	for cycle in $(seq 200); do
		insmod kws.ko
		if [ $((cycle % 10)) -eq 0 ]; then
			insmod kws_ops.ko
			kwsctl sum /init >/dev/null
			rmmod kws_ops
		fi
		rmmod kws
	done
	exits 1 grep -s '^kws' /proc/[0-9]*/comm /proc/modules
	[ ! -e /dev/kws ] && [ ! -e /sys/kernel/debug/kws ]
}

run_tests bad_ring_size_is_refused sample_client_runs open_device_pins_the_module \
	two_hundred_cycles_leave_nothing
