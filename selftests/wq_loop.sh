#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's loop driver, unedited, on the drop-in.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

begin_with converted/loop.ko fio stress-ng mke2fs e2fsck

ext4_is_clean_after_fio_and_stress_ng() {
	use converted loop
	allow_loop_on_tmpfs
	truncate -s 128M "$tmp/disk"
	losetup /dev/loop0 "$tmp/disk"
	outside mke2fs -q -t ext4 /dev/loop0
	mount -t ext4 /dev/loop0 "$tmp/mnt"
	fio_verify --directory="$tmp/mnt" --name=cached --size=24M --fsync=16 \
		--name=direct --size=16M --direct=1 --ioengine=libaio --iodepth=16
	stress-ng --temp-path "$tmp/mnt" --verify --timeout 20 --seed "$SEED" --hdd 1 --hdd-bytes 8M \
		--hdd-opts sync --dentry 1 --rename 1 --fallocate 1 --fallocate-bytes 8M
	umount "$tmp/mnt"
	e2fsck -fn /dev/loop0
	losetup -d /dev/loop0
	kws_ran '^loop0$' 100
}

run_tests ext4_is_clean_after_fio_and_stress_ng
