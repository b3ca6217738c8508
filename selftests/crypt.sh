#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The sample kws-crypt, held to dm-crypt, ext4 and fio.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/dm.sh
. "$here/dm.sh"

ENGINES='kws workqueue inline'
SECTORS=8192

begin
needs_programs dmsetup fio mke2fs e2fsck
modprobe -qa dm-crypt xts null_blk ext4 2>/dev/null
needs "$MODULES/kws_crypt.ko" "the device mapper"
needs /sys/module/dm_crypt dm-crypt
use_cpus 2
mkdir config && mount -t configfs config config
needs config/nullb null_blk
load kws
load kws_crypt

# A RAM disk that completes from a timer interrupt, and has a write cache.
disk=$tmp/config/nullb/kws-test
mkdir "$disk" && undo "rmdir $disk" || exit 1
for setting in size=112 memory_backed=1 cache_size=1 irqmode=2 completion_nsec=20000 poll_queues=1 \
	power=1; do
	echo "${setting#*=}" >"$disk/${setting%=*}"
done
DISK=/dev/kws-test
[ -b $DISK ] || DISK=/dev/nullb$(cat "$disk/index")

direct() {
	dd iflag=fullblock conv=notrunc "$@" 2>/dev/null
}

same_bytes_as_dm_crypt() {
	head -c $((SECTORS * 512)) /dev/urandom >"$tmp/plain"
	for setting in 'kws 128 0 1M' 'kws 64 4294967290 4M' 'workqueue 96 7 1536' 'inline 128 1 64k'; do
		# shellcheck disable=SC2086
		set -- $setting
		arguments="aes-xts-plain64 $(random_key "$2") $3 $DISK 13"
		dm_create theirs "0 $SECTORS crypt $arguments"
		dm_create ours "0 $SECTORS kws-crypt $arguments engine=$1"
		direct if="$tmp/plain" of=/dev/mapper/ours bs="$4" oflag=direct
		direct if=/dev/mapper/theirs bs=1M iflag=direct | cmp - "$tmp/plain"
		direct if=/dev/zero of="$DISK" bs=1M count=5 oflag=direct
		direct if="$tmp/plain" of=/dev/mapper/theirs bs=1M oflag=direct
		direct if=/dev/mapper/ours bs="$4" iflag=direct | cmp - "$tmp/plain"
		dm_remove ours theirs
	done
}

# refused ARGUMENTS CAUSE
refused() {
	expect_log "kws-crypt: $2"
	expect_log 'error adding target to table'
	exits 1 dm_create bad "0 8 kws-crypt $1"
}

bad_lines_are_refused_with_the_cause() {
	key=$(random_key 64)
	refused "aes-xts-plain64 $key 0 $DISK" 'Wanted: cipher'
	refused "aes-cbc-plain $key 0 $DISK 0" 'The cipher must be'
	refused "aes-xts-plain64 ${key}00 0 $DISK 0" 'The key must have'
	refused "aes-xts-plain64 ${key%?}g 0 $DISK 0" 'The key must have'
	refused "aes-xts-plain64 $key -1 $DISK 0" 'The IV offset is not'
	refused "aes-xts-plain64 $key 0 $DISK 1x" 'The offset is not'
	refused "aes-xts-plain64 $key 0 /dev/missing 0" 'Cannot open the device'
	refused "aes-xts-plain64 $key 0 $DISK 0 engine=steam" 'The only option'
	refused "aes-xts-plain64 $key 0 $DISK 0 2 engine=kws" 'The only option'
	dm_create good "0 8 kws-crypt aes-xts-plain64 $key 5 $DISK 6 1 engine=inline"
	dmsetup table good | grep -x '0 8 kws-crypt aes-xts-plain64 - 5 [0-9:]* 6 1 engine=inline'
	dm_remove good
}

errors_reach_the_caller() {
	dm_create broken "0 1024 linear $DISK 0
1024 8 error
1032 4096 linear $DISK 1032"
	for engine in $ENGINES; do
		crypt_create "$engine" 4096 /dev/mapper/broken
		exits 1 direct if=/dev/zero of=/dev/mapper/crypt bs=1M count=1 oflag=direct
		exits 1 direct if=/dev/mapper/crypt of=/dev/null bs=1M count=1 iflag=direct
		direct if=/dev/zero of=/dev/mapper/crypt bs=1M seek=1 count=1 oflag=direct
		dm_remove crypt
	done
	dm_remove broken
}

# polled_error TARGET: fio's exit status and errno.
polled_error() {
	local status=0

	dm_create crypt "0 2048 $1 aes-xts-plain64 $(random_key 128) 0 $DISK 0"
	timeout 20 fio --name=polled --filename=/dev/mapper/crypt --direct=1 --ioengine=io_uring \
		--hipri --rw=randrw --number_ios=32 >"$tmp/polled" || status=$?
	echo "$status $(sed -n 's/^polled: (groupid.* err= *\([0-9]*\).*/\1/p' "$tmp/polled")"
	dm_remove crypt
}

# Nobody polls the device below. Linux 6.1 refuses the I/O, before either target sees it.
polled_io_finishes() {
	wanted='0 0'
	case $(uname -r) in
	6.1.*) wanted=$(polled_error crypt) ;;
	esac
	[ "$(polled_error kws-crypt)" = "$wanted" ]
}

# queued DEVICE: the writes and flushes that the trace shows for it, in parts of at most 128 KiB.
queued() {
	sed -n "s/.*block_bio_queue: $(stat -Lc '0x%t 0x%T' "$1" | xargs printf %d,%d) //p" \
		/sys/kernel/tracing/trace | awk '$1 ~ /W/ {
			for (; $4 > 256; $4 -= 256) { print $2, 256; $2 += 256 }
			print ($4 ? $2 " " $4 : "flush") }'
}

# Small writes would overtake large ones, and a flush would overtake both.
writes_and_flushes_keep_their_order() {
	needs /sys/kernel/tracing/events/block tracefs
	: >/sys/kernel/tracing/trace
	crypt_create kws 65536 "$DISK"
	echo 1 >/sys/kernel/tracing/events/block/block_bio_queue/enable
	fio --name=order --filename=/dev/mapper/crypt --direct=1 --ioengine=libaio --iodepth=32 \
		--rw=randwrite --bssplit=4k/70:256k/30 --number_ios=150 --end_fsync=1 --fsync=16 \
		--randseed="$SEED"
	echo 0 >/sys/kernel/tracing/events/block/block_bio_queue/enable
	queued /dev/mapper/crypt >"$tmp/above"
	queued "$DISK" >"$tmp/below"
	dm_remove crypt
	[ "$(grep -c flush "$tmp/above")" -ge 5 ]
	[ "$(wc -l <"$tmp/above")" -ge 150 ]
	diff "$tmp/above" "$tmp/below"
}

toggle_second_cpu() {
	while [ ! -e "$tmp/stop" ]; do
		echo 0 >/sys/devices/system/cpu/cpu1/online && sleep 0.3
		echo 1 >/sys/devices/system/cpu/cpu1/online && sleep 0.7
		echo >>"$tmp/toggles"
	done
}

reclaimed() {
	awk '$1 == "pgsteal_direct" || $1 == "pgsteal_kswapd" { sum += $2 } END { print sum }' \
		/proc/vmstat
}

ext4_survives_pressure_and_hotplug() {
	needs /proc/sys/vm/nr_hugepages "huge pages"
	needs /sys/devices/system/cpu/cpu1/online "CPU hotplug"
	direct if=/dev/zero of="$DISK" bs=1M count=112 oflag=direct
	crypt_create kws 229376 "$DISK"
	outside mke2fs -q -t ext4 /dev/mapper/crypt
	mkdir -p "$tmp/mount" && mount -t ext4 /dev/mapper/crypt "$tmp/mount"

	echo 1 >/proc/sys/vm/drop_caches
	# Huge pages take all but 64 MiB, which is less than fio and its cached file want.
	set_for_now /proc/sys/vm/min_free_kbytes 4096
	free=$(awk '$1 == "MemFree:" { print $2 }' /proc/meminfo)
	set_for_now /proc/sys/vm/nr_hugepages $(((free - 65536) / 2048))
	before=$(reclaimed)
	toggle_second_cpu &
	fio --directory="$tmp/mount" --verify=crc32c --verify_fatal=1 --randseed="$SEED" \
		--verify_state_save=0 --bsrange=4k-1M --rw=randwrite --thread \
		--name=cached --size=72M --fsync=32 \
		--name=direct --size=16M --direct=1 --ioengine=libaio --iodepth=8
	touch "$tmp/stop" && wait
	echo 0 >/proc/sys/vm/nr_hugepages
	umount "$tmp/mount"
	e2fsck -fn /dev/mapper/crypt
	dm_remove crypt
	note "$(($(reclaimed) - before)) pages reclaimed, $(wc -l <"$tmp/toggles") hotplugs"
	[ "$(reclaimed)" -gt $((before + 1000)) ]
	[ -s "$tmp/toggles" ]
}

# Only the kernel ever has a key as bytes. A search that finds one leaves copies, so there are two.
key_is_wiped() {
	needs /proc/kcore CONFIG_PROC_KCORE
	for gone in false true; do
		key=$(random_key 128)
		dm_create crypt "0 2048 kws-crypt aes-xts-plain64 $key 0 $DISK 0"
		direct if=/dev/zero of=/dev/mapper/crypt bs=1M count=1 oflag=direct
		$gone || find_in_memory "$key"
		dm_remove crypt
	done
	exits 1 find_in_memory "$key"
}

run_tests key_is_wiped same_bytes_as_dm_crypt bad_lines_are_refused_with_the_cause \
	errors_reach_the_caller polled_io_finishes writes_and_flushes_keep_their_order \
	ext4_survives_pressure_and_hotplug
