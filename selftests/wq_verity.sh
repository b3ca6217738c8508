#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# wq_verity.sh [TEST]...: the kernel's dm-verity, unedited, on the drop-in.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

begin_with converted/dm-verity.ko dmsetup fio veritysetup

read_block() {
	dd if=/dev/mapper/verity of=/dev/null bs=4k skip="$1" count=1 iflag=direct
}

corrupt_block_is_refused() {
	use converted dm-verity
	verity_format
	verity_open
	head -c 8388608 /dev/ram0 >"$tmp/plain"
	dd if=/dev/mapper/verity bs=64k iflag=direct | cmp - "$tmp/plain"
	dd if=/dev/zero of=/dev/ram0 bs=4k seek=1000 count=1 oflag=direct
	expect_log 'data block 1000 is corrupted'
	exits 1 read_block 1000
	read_block 999
	read_block 1001
	dm_close verity
	kws_ran kverityd 128
}

# Every block is hashed on its way, so a read that ends has been verified.
readers_get_the_data() {
	use converted dm-verity
	verity_format
	verity_open
	head -c 8388608 /dev/ram0 >"$tmp/plain"
	fio --thread --name=readers --filename=/dev/mapper/verity --readonly --rw=randread \
		--bsrange=4k-256k --direct=1 --ioengine=libaio --iodepth=16 --numjobs=3 --loops=4 \
		--randseed="$SEED" &
	dd if=/dev/mapper/verity bs=16k iflag=direct | cmp - "$tmp/plain"
	wait $!
	dm_close verity
	kws_ran kverityd 1000
}

cryptsetup_verity_test_passes() {
	use converted dm-verity
	cryptsetup_verity_test
	kws_ran kverityd 1000
}

[ $# -gt 0 ] || set -- corrupt_block_is_refused readers_get_the_data
run_tests "$@"
