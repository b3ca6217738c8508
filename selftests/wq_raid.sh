#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's raid456, unedited, on the drop-in. It uses its queue when it has groups of threads.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

md=/sys/block/md0/md

begin_with converted/raid456.ko mdadm fio
use_ram_disk 24576 4
export MDADM_NO_UDEV=1

until_idle() {
	until [ "$(cat $md/sync_action) $(cat $md/degraded)" = 'idle 0' ]; do
		sleep 0.2
	done
}

keeps_its_data_through_a_rebuild() {
	use converted raid456
	allow_log 'md/raid:md0: '
	mdadm --create /dev/md0 --run --level=5 --chunk=64 --raid-devices=3 --assume-clean \
		/dev/ram0 /dev/ram1 /dev/ram2
	echo 2 >$md/group_thread_cnt
	head -c 16777216 /dev/urandom >"$tmp/data"
	dd if="$tmp/data" of=/dev/md0 bs=1M oflag=direct

	mdadm /dev/md0 --fail /dev/ram1
	mdadm /dev/md0 --add /dev/ram3
	fio_verify --filename=/dev/md0 --direct=1 --ioengine=libaio --iodepth=16 --name=beside \
		--offset=16M --size=16M
	until_idle
	echo check >$md/sync_action
	until_idle
	[ "$(cat $md/mismatch_cnt)" -eq 0 ]

	# Now a third of the data can only come from the rebuilt disk.
	mdadm /dev/md0 --fail /dev/ram0
	dd if=/dev/md0 bs=1M count=16 iflag=direct | cmp - "$tmp/data"
	mdadm --stop /dev/md0
	kws_ran '^raid5wq$' 200
}

run_tests keeps_its_data_through_a_rebuild
