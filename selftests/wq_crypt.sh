#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# wq_crypt.sh [TEST]...: the kernel's dm-crypt, unedited, on the drop-in.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

begin_with converted/dm-crypt.ko dmsetup fio jq

fio_verifies() {
	use converted dm-crypt
	for features in '' '1 high_priority' '1 submit_from_crypt_cpus'; do
		crypt_open 32768 "$features"
		fio_verify --filename=/dev/mapper/crypt --direct=1 --ioengine=libaio --size=4M \
			--name=deep --iodepth=32 --name=small --offset=8M --size=1M --bsrange=4k-4k
		dm_close crypt
	done
	kws_ran '^kcryptd-' 1500
}

fio_verifies_while_the_server_changes() {
	use converted dm-crypt
	crypt_open 32768
	while [ ! -e "$tmp/done" ]; do
		for patterns in 'kcryptd*' ''; do
			echo "$patterns" >/sys/module/kws_wq/parameters/bypass
			sleep 0.03
		done
		echo >>"$tmp/changes"
	done &
	until [ -e "$tmp/changes" ] && [ "$(wc -l <"$tmp/changes")" -ge 20 ]; do
		fio_verify --filename=/dev/mapper/crypt --direct=1 --ioengine=libaio --size=4M \
			--name=deep --iodepth=32 --bsrange=4k-16k --name=small --offset=8M --size=1M
	done
	touch "$tmp/done" && wait
	dm_close crypt
	kws_ran '^kcryptd-' 100
}

disks_are_the_stock_modules() {
	for builds in 'stock converted' 'converted stock'; do
		head -c 2097152 /dev/urandom >"$tmp/plain"
		use "${builds% *}" dm-crypt
		crypt_open 4096
		dd if="$tmp/plain" of=/dev/mapper/crypt bs=64k oflag=direct
		dm_close crypt
		[ "${builds% *}" = stock ] || kws_ran '^kcryptd-' 32
		use "${builds#* }" dm-crypt
		crypt_open 4096
		dd if=/dev/mapper/crypt bs=64k iflag=direct | cmp - "$tmp/plain"
		dm_close crypt
		[ "${builds#* }" = stock ] || kws_ran '^kcryptd-' 32
	done
}

queues_are_shown_by_name() {
	use converted dm-crypt
	crypt_open 4096
	kwsctl trace -o "$tmp/trace" dd if=/dev/mapper/crypt of=/dev/null bs=4k count=50 iflag=direct
	json_holds 'map(select(.name == "kcryptd_crypt")) | length >= 25' "$tmp/trace.json"
	kwsctl stats | grep '^kcryptd-[^ ]* *kws  *50 '
	kwsctl stats --json | json_holds 'map(select(.queue)) | sort_by(.run) |
		map([.server, .run, .note]) == [["kernel", 0, "max_active_1"], ["kws", 50, "wq"]]'
	while [ ! -e "$tmp/stop" ]; do
		dd if=/dev/mapper/crypt of=/dev/null bs=4k iflag=direct 2>/dev/null
	done &
	kwsctl top -d 1000 -n 3 | grep '^kcryptd-[^ ]* *kws  *[1-9]'
	kwsctl top -d 1000 -n 3 --json | json_holds 'any(.server == "kws" and .run_per_second > 0)'
	touch "$tmp/stop" && wait
	dm_close crypt
}

cryptsetup_mode_test_passes() {
	use converted dm-crypt
	allow_loop_on_tmpfs
	# It tries ciphers that the kernel may lack.
	allow_log 'Error allocating crypto tfm' 'error adding target to table' 'Error initializing IV' \
		'Error creating IV' 'Error decoding and setting key'
	foreign "$here/mode-test"
	kws_ran '^kcryptd-' 1000
}

swap_works_under_pressure() {
	use converted dm-crypt
	# The RAM disk takes its pages now, or it would need memory to free memory.
	use_ram_disk 131072
	dd if=/dev/zero of=/dev/ram0 bs=1M count=128 oflag=direct
	crypt_open 262144
	swap_under_pressure /dev/mapper/crypt
	dm_close crypt
	kws_ran '^kcryptd-' 4000
}

[ $# -gt 0 ] || set -- fio_verifies fio_verifies_while_the_server_changes \
	disks_are_the_stock_modules queues_are_shown_by_name
run_tests "$@"
