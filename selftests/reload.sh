#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# reload.sh CYCLES: loading and unloading. On the debug kernel, kmemleak has the last word.

# shellcheck source=selftests/lib.sh
. ./lib.sh

cycles=$1

bad_ring_size_is_refused() {
	for slots in 0 1 3 100; do
		expect_log "ring_slots=$slots is not a power of two"
		# busybox tries again with a second system call.
		expect_log "ring_slots=$slots is not a power of two"
		insmod kws.ko ring_slots=$slots && return 1
	done
	[ ! -e /dev/kws ]
}

sample_clients_run() {
	insmod kws.ko
	for sample in hello loop frames stream; do
		insmod kws_$sample.ko
		rmmod kws_$sample
	done
	dmesg | grep 'kws_loop: the squares add up to 333283335000$'
	dmesg | grep 'kws_frames: fib(20) is 6765$'
	[ "$(dmesg | sed -n 's/.*kws_stream: sent packet //p' | xargs)" = '0 1 2 3 4 5 6 7' ]
	[ "$(dmesg | grep -c 'kws_hello: task [0-7] ran')" -eq 8 ]
	rmmod kws
}

open_device_pins_the_module() {
	insmod kws.ko
	[ "$(stat -c %a /dev/kws)" = 600 ]
	exits 1 rmmod kws 3</dev/kws
	rmmod kws
}

many_cycles_leave_nothing() {
	for cycle in $(seq "$cycles"); do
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

run_tests bad_ring_size_is_refused sample_clients_run open_device_pins_the_module \
	many_cycles_leave_nothing
