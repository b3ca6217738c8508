#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's btrfs, unedited, on the drop-in.

# shellcheck source=selftests/lib.sh
. ./lib.sh
# shellcheck source=selftests/wq_lib.sh
. ./wq_lib.sh

rmmod brd && insmod /modules/*-brd.ko rd_nr=1 rd_size=524288 || exit 1

begin() {
	use converted btrfs
	/ref/mkfs.btrfs -qf /dev/ram0
	mount -t btrfs -o compress=zstd:1 /dev/ram0 /mnt
	/ref/btrfs subvolume create /mnt/live
}

# Until /tmp/stop appears. The data can be compressed, and is read back from the disk.
keep_writing() {
	while [ ! -e /tmp/stop ]; do
		fio_verify --directory=/mnt/live --verify=pattern --verify_pattern='"kws"%o' \
			--name=cached --size=8M --fsync=16 --end_fsync=1 \
			--name=direct --size=2M --direct=1 --ioengine=libaio --iodepth=8
	done
}

# finish PID
finish() {
	touch /tmp/stop
	wait "$1"
	rm /tmp/stop
	umount /mnt
	/ref/btrfs check --check-data-csum /dev/ram0
	kws_ran '^btrfs-' 200
}

checks_clean_after_snapshots_scrub_and_balance() {
	begin
	keep_writing &
	writer=$!
	/ref/stress-ng --temp-path /mnt/live --verify --timeout 15 --seed "$SEED" --dentry 1 --rename 1
	for round in 1 2 3; do
		/ref/btrfs subvolume snapshot /mnt/live /mnt/snapshot$round
		/ref/btrfs scrub start -B /mnt
		/ref/btrfs balance start --full-balance /mnt
	done
	/ref/btrfs subvolume delete --commit-after /mnt/snapshot2
	finish $writer
}

checks_clean_after_a_suspend_in_mid_write() {
	begin
	echo freezer >/sys/power/pm_test
	keep_writing &
	writer=$!
	until [ -s /mnt/live/cached.0.0 ]; do
		sleep 0.1
	done
	for _ in 1 2 3 4 5; do
		sleep 1
		echo freeze >/sys/power/state
	done
	finish $writer
}

# Or a suspend would first write everything out.
echo 0 >/sys/power/sync_on_suspend
run_tests checks_clean_after_snapshots_scrub_and_balance checks_clean_after_a_suspend_in_mid_write
print_counts
rmmod btrfs kws_wq kws
