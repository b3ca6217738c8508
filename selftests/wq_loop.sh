#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's loop driver, unedited, on the drop-in.

# shellcheck source=selftests/lib.sh
. ./lib.sh
# shellcheck source=selftests/wq_lib.sh
. ./wq_lib.sh

ext4_is_clean_after_fio_and_stress_ng() {
	use converted loop
	allow_loop_on_tmpfs
	truncate -s 128M /tmp/disk
	losetup /dev/loop0 /tmp/disk
	/ref/mke2fs -q -t ext4 /dev/loop0
	mount -t ext4 /dev/loop0 /mnt
	fio_verify --directory=/mnt --name=cached --size=24M --fsync=16 \
		--name=direct --size=16M --direct=1 --ioengine=libaio --iodepth=16
	/ref/stress-ng --temp-path /mnt --verify --timeout 20 --seed "$SEED" --hdd 1 --hdd-bytes 8M \
		--hdd-opts sync --dentry 1 --rename 1 --fallocate 1 --fallocate-bytes 8M
	umount /mnt
	/ref/e2fsck -fn /dev/loop0
	losetup -d /dev/loop0
	kws_ran '^loop0$' 100
}

run_tests ext4_is_clean_after_fio_and_stress_ng
print_counts
rmmod loop kws_wq kws
