#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's xfs, unedited, on the drop-in with KWS_WQ_UNPIN.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

begin_with converted/xfs.ko mkfs.xfs xfs_repair fio stress-ng
use_ram_disk 393216

is_clean_after_fio_and_stress_ng() {
	use converted xfs
	mkfs.xfs -qf /dev/ram0
	mount -t xfs /dev/ram0 "$tmp/mnt"
	fio_verify --directory="$tmp/mnt" --name=cached --size=16M --fsync=16 \
		--name=direct --size=8M --direct=1 --ioengine=libaio --iodepth=16
	stress-ng --temp-path "$tmp/mnt" --verify --timeout 10 --seed "$SEED" --hdd 1 --hdd-bytes 8M \
		--hdd-opts sync --dentry 1 --rename 1 --fallocate 1 --fallocate-bytes 8M
	sum=$(cat "$tmp"/mnt/*.0.0 | sha256sum)
	umount "$tmp/mnt"
	xfs_repair -n /dev/ram0
	mount -t xfs /dev/ram0 "$tmp/mnt"
	[ "$(cat "$tmp"/mnt/*.0.0 | sha256sum)" = "$sum" ]
	umount "$tmp/mnt"
	kws_ran '^xfs-' 200
}

run_tests is_clean_after_fio_and_stress_ng
