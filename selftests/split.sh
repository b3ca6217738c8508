#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# split.sh [TEST]...: the kernel's zram and dm-verity, with the patches of samples/split.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

begin_with split fio

zram_verifies_requests_of_every_size() {
	use split zram
	zram_open 24M
	fio_verify --name=zram --filename=/dev/zram0 --direct=1 --bsrange=4k-1M --size=6M \
		--numjobs=2 --offset_increment=6M --buffer_compress_percentage=50
	fio_verify --name=zram --filename=/dev/zram0 --direct=1 --bsrange=1M-1M --size=8M
	workers_helped zram
}

zram_stores_what_the_stock_module_does() {
	seq 1000000 | head -c 4194304 >"$tmp/plain"
	for build in stock split; do
		use $build zram
		zram_open 4M
		dd if="$tmp/plain" of=/dev/zram0 bs=1M oflag=direct
		dd if=/dev/zram0 bs=1M iflag=direct | cmp - "$tmp/plain"
		# The bytes given, and the bytes that they were compressed to.
		awk '{ print $1, $2 }' /sys/block/zram0/mm_stat >"$tmp/sizes-$build"
	done
	cmp "$tmp/sizes-stock" "$tmp/sizes-split"
	workers_helped zram
}

zram_fails_a_write_past_its_memory_limit() {
	use split zram
	zram_open 4M
	echo 512K >/sys/block/zram0/mem_limit
	head -c 1048576 /dev/urandom >"$tmp/plain"
	exits 1 dd if="$tmp/plain" of=/dev/zram0 bs=1M oflag=direct
}

# Swap sends single pages here, so this is the path on which no worker helps.
swap_on_zram_works_under_pressure() {
	use split zram
	zram_open 128M
	swap_under_pressure /dev/zram0 --buffer_compress_percentage=90 --buffer_compress_chunk=4k
}

# The file is twice its cgroup's limit, and reclaim writes each huge page as one request.
workers_help_to_swap_huge_pages() {
	use split zram
	zram_open 128M
	mkswap /dev/zram0
	swapon /dev/zram0
	mount -t tmpfs -o huge=always none "$tmp/mnt"
	use_cgroup memory
	echo 48M >cgroup/memory.max
	(
		echo 0 >cgroup/cgroup.procs
		fio_verify --name=huge --filename="$tmp/mnt/huge" --size=96M --fallocate=none --rw=write \
			--bsrange=2M-2M --verify=xxhash --verify_interval=4k \
			--buffer_compress_percentage=90 --buffer_compress_chunk=4k
	)
	umount "$tmp/mnt"
	swapoff /dev/zram0
	note "$(swapped thp_swpout) huge pages went to swap"
	[ "$(swapped thp_swpout)" -gt 0 ]
	workers_helped zram
}

read_large() {
	dd if=/dev/mapper/verity of="$tmp/read" bs=1M skip=1 count=1 iflag=direct
}

verity_refuses_a_corrupt_block_anywhere_in_a_large_read() {
	use split dm-verity
	verity_format
	verity_open
	head -c 8388608 /dev/ram0 >"$tmp/plain"
	allow_log 'callbacks suppressed'
	for block in 256 257 383 384 510 511 $((256 + SEED % 256)); do
		dd if=/dev/zero of=/dev/ram0 bs=4k seek="$block" count=1 oflag=direct
		allow_log "data block $block is corrupted"
		exits 1 read_large
		dd if="$tmp/plain" of=/dev/ram0 bs=4k seek="$block" skip="$block" count=1 oflag=direct
		read_large
		dd if="$tmp/plain" bs=1M skip=1 count=1 | cmp - "$tmp/read"
	done
	dd if=/dev/mapper/verity bs=1M iflag=direct | cmp - "$tmp/plain"
	dm_close verity
	workers_helped system
}

verity_corrects_blocks_at_both_ends_of_a_large_read() {
	use split dm-verity
	OPTIONS='--fec-device=/dev/ram1 --fec-offset=1048576 --fec-roots=8'
	verity_format
	verity_open
	dd if=/dev/ram0 of="$tmp/plain" bs=1M skip=1 count=1
	for block in 257 384 510; do
		dd if=/dev/zero of=/dev/ram0 bs=4k seek="$block" count=1 oflag=direct
	done
	allow_log ': corrected '
	read_large
	cmp "$tmp/plain" "$tmp/read"
	dm_close verity
	workers_helped system
}

cryptsetup_verity_test_passes() {
	use split dm-verity
	cryptsetup_verity_test
	workers_helped system
}

[ $# -gt 0 ] || set -- zram_verifies_requests_of_every_size zram_stores_what_the_stock_module_does \
	zram_fails_a_write_past_its_memory_limit verity_refuses_a_corrupt_block_anywhere_in_a_large_read
run_tests "$@"
