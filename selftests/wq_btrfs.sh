#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's btrfs, unedited, on the drop-in.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

begin_with converted/btrfs.ko btrfs mkfs.btrfs fio stress-ng
use_ram_disk 524288

make_file_system() {
	use converted btrfs
	mkfs.btrfs -qf /dev/ram0
	mount -t btrfs -o compress=zstd:1 /dev/ram0 "$tmp/mnt"
	btrfs subvolume create "$tmp/mnt/live"
}

# Until "$tmp/stop" appears. The data can be compressed, and is read back from the disk.
keep_writing() {
	while [ ! -e "$tmp/stop" ]; do
		fio_verify --directory="$tmp/mnt/live" --verify=pattern --verify_pattern='"kws"%o' \
			--name=cached --size=8M --fsync=16 --end_fsync=1 \
			--name=direct --size=2M --direct=1 --ioengine=libaio --iodepth=8
	done
}

# finish PID
finish() {
	touch "$tmp/stop"
	wait "$1"
	rm "$tmp/stop"
	umount "$tmp/mnt"
	btrfs check --check-data-csum /dev/ram0
	kws_ran '^btrfs-' 200
}

checks_clean_after_snapshots_scrub_and_balance() {
	make_file_system
	keep_writing &
	writer=$!
	stress-ng --temp-path "$tmp/mnt/live" --verify --timeout 15 --seed "$SEED" --dentry 1 --rename 1
	for round in 1 2 3; do
		btrfs subvolume snapshot "$tmp/mnt/live" "$tmp/mnt/snapshot$round"
		btrfs scrub start -B "$tmp/mnt"
		btrfs balance start --full-balance "$tmp/mnt"
	done
	btrfs subvolume delete --commit-after "$tmp/mnt/snapshot2"
	finish $writer
}

checks_clean_after_a_suspend_in_mid_write() {
	use_freezer
	# Or a suspend would first write everything out.
	set_for_now /sys/power/sync_on_suspend 0
	make_file_system
	keep_writing &
	writer=$!
	until [ -s "$tmp/mnt/live/cached.0.0" ]; do
		sleep 0.1
	done
	for _ in 1 2 3 4 5; do
		sleep 1
		echo freeze >/sys/power/state
	done
	finish $writer
}

run_tests checks_clean_after_snapshots_scrub_and_balance checks_clean_after_a_suspend_in_mid_write
