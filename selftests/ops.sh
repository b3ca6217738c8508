#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The stock operations, held to other people's programs; kwsctl's other commands; the samples.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

begin
use_cpus 2
load kws
load_ops
mkdir ops && cd ops || exit 1

# Around a block, and around each operation's piece. The data compresses, and never repeats.
head -c 1100000 /dev/urandom | base64 >"$tmp/half" && cat "$tmp/half" "$tmp/half" >"$tmp/data"
for size in 0 1 31 32 4095 4096 4097 8192 262143 262144 262145 524287 524288 524289 \
	1048575 1048576 1048577 2900000; do
	head -c $size "$tmp/data" >size-$size
done

crc32c_agrees_with_rhash() {
	needs_programs rhash
	[ "$(kwsctl run crc32c size-*)" = "$(rhash --printf '%{crc32c}  %p\n' size-*)" ]
}

xxh64_agrees_with_xxhsum() {
	needs_programs xxhsum
	[ "$(kwsctl run xxh64 size-*)" = "$(xxhsum -q -H1 size-*)" ]
	[ "$(kwsctl run -p 0x10 xxh64 size-1)" = "$(kwsctl run -p 16 xxh64 size-1)" ]
	[ "$(kwsctl run -p 16 xxh64 size-1)" != "$(kwsctl run xxh64 size-1)" ]
}

verity_agrees_with_fsverity() {
	needs_programs fsverity
	cp size-1 'a \b'
	[ "$(kwsctl verity size-* a*)" = "$(fsverity digest size-* a*)" ]
	# shellcheck disable=SC2002
	[ "$(cat size-4097 | kwsctl verity --compact)" = \
	  "$(fsverity digest --compact size-4097)" ]
	exits 1 kwsctl verity missing
}

block_devices() {
	needs_programs fsverity
	needs /dev/loop-control "loop devices"
	loop=$(losetup -f)
	losetup "$loop" size-1048576
	got=$(kwsctl verity --compact "$loop")
	losetup -d "$loop"
	[ "$got" = "$(fsverity digest --compact size-1048576)" ]
}

zstd_reads_what_compress_writes() {
	needs_programs jq zstd
	kwsctl compress --json size-* >"$tmp/json"
	json_holds 'length == 18 and all(.size < 4000 or .compressed_size < 0.9 * .size)' "$tmp/json"
	for file in size-*.zst; do
		zstd -dc "$file" | cmp - "${file%.zst}"
		rm "$file"
	done
	kwsctl compress -l 12 -c size-8192 | zstd -d | cmp - size-8192
	kwsctl run --raw zstd size-1048577 | zstd -d | cmp - size-1048577
	# More than its two buffers hold, from a pipe.
	head -c 21000000 /dev/zero | kwsctl compress -l 1 >zeroes.zst
	[ "$(zstd -dc zeroes.zst | wc -c)" -eq 21000000 ]
}

compress_never_overwrites() {
	needs_programs zstd
	mkdir keep && cd keep
	echo new >a && echo old >a.zst && echo other >b && chmod 600 b && ln -s gone c.zst && : >c
	exits 1 kwsctl compress a b c 2>"$tmp/errors"
	grep 'a.zst already exists' "$tmp/errors"
	[ "$(cat a.zst)" = old ]
	[ "$(stat -c %a b.zst)" = 600 ]
	exits 1 kwsctl compress -f -o a a
	# shellcheck disable=SC2094
	exits 1 kwsctl compress -c a >>a
	ln -s /proc/self/fd/1 "$tmp/stdout"
	kwsctl compress -f -o "$tmp/stdout" a >"$tmp/packed"
	[ -L "$tmp/stdout" ]
	[ "$(zstd -dc "$tmp/packed")" = new ]
	chown 0:7 a && chmod 640 a
	kwsctl compress -f a
	[ "$(zstd -dc a.zst)" = new ]
	[ "$(stat -c %a:%g a.zst)" = 640:7 ]
	kwsctl compress -f -o /dev/null a
	[ -c /dev/null ]
	[ "$(find . | sort | xargs)" = '. ./a ./a.zst ./b ./b.zst ./c ./c.zst' ]
	exits 1 terminal never kwsctl compress -c a
}

compress_leaves_no_half_file() {
	mkdir small && mount -t tmpfs -o size=64k small small
	exits 1 kwsctl compress -o small/out size-1048577 2>"$tmp/errors"
	grep 'small/out: No space left' "$tmp/errors"
	exits 1 kwsctl compress -o small/out ..
	truncate -s 1000G endless && mount -o remount,size=200M small
	exits 137 timeout -s KILL 1 kwsctl compress -o small/out endless
	exits 130 terminal MB/s kwsctl compress -o small/out endless
	[ -z "$(ls -A small)" ]
	umount small
}

bad_arguments_are_named() {
	kwsctl compress -l 13 size-1 2>&1 | grep "level '13' is not a number from 1 to 12"
	kwsctl run -p -1 xxh64 size-1 2>&1 | grep "parameter '-1' is not a number"
	kwsctl run -p 1 crc32c size-1 2>&1 | grep 'crc32c takes 0'
	kwsctl run -p 13 zstd size-1 2>&1 | grep 'size-1: Invalid argument'
	kwsctl run md5 size-1 2>&1 | grep "no operation 'md5'"
}

jobs_by_cpu() {
	awk '$1 == "user" && $2 < 2 { print $4 }' /sys/kernel/debug/kws/stats
}

# A job is about 1 MiB. One worker alone would keep them all, since it requeues on its own CPU.
one_item_spreads_over_all_cpus() {
	truncate -s 24M sparse
	for op in crc32c verity zstd; do
		jobs_by_cpu >"$tmp/before"
		kwsctl run $op sparse
		jobs_by_cpu | paste - "$tmp/before" | awk '$1 - $2 < 2 { exit 1 }'
	done
}

samples_work() {
	load kws_lines
	kwsctl ops | grep '^lines .* 8 *0  yes$'
	[ "$(kwsctl run lines ../data)" = "$(printf '%016x  ../data' "$(wc -l <../data)")" ]
	rmmod kws_lines
	# The check value of CRC-32C.
	[ "$(kws_crc 123456789 '' | xargs)" = 'e3069283 00000000' ]
}

run_tests crc32c_agrees_with_rhash xxh64_agrees_with_xxhsum verity_agrees_with_fsverity \
	block_devices zstd_reads_what_compress_writes compress_never_overwrites \
	compress_leaves_no_half_file bad_arguments_are_named one_item_spreads_over_all_cpus \
	samples_work
