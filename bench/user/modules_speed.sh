#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# modules_speed.sh ROUNDS MODULE...: the kernel's modules, converted and stock in turn.
set -e

# shellcheck source=selftests/lib.sh
. ./lib.sh
# shellcheck source=selftests/wq_lib.sh
. ./wq_lib.sh
# shellcheck source=selftests/dm.sh
. ./dm.sh
# shellcheck source=bench/user/loads.sh
. ./loads.sh

tmp=/tmp
MAPPER=/dev/mapper
SMALL='read:4KiB:1 read:4KiB:32 write:4KiB:1 write:4KiB:32'
KEY=$(random_key 128)

mkdir -p /mnt /run /var/run
insmod kws_wq.ko log_queues=1

# once COMMAND...: for what outlasts a module's build.
once() {
	[ "$round,$build" != 1,converted ] || "$@"
}

# crypt NAME DISK [FEATURES]
crypt() {
	dm_create "$1" "0 32768 crypt aes-xts-plain64 $KEY 0 $2 0 ${3:-}"
}

# crypt_rows ENGINE [FEATURES]: the rows in which stock dm-crypt also runs with its knobs turned.
# shellcheck disable=SC2086
crypt_rows() {
	local name="${1%% *}"

	crypt "$name" /dev/ram0 "${2:-}"
	crypt "$name-irq" /dev/nullb0 "${2:-}"
	plan 'module: dm-crypt' "$1" "$MAPPER/$name" $SMALL
	plan 'module: dm-crypt with interrupts' "$1" "$MAPPER/$name-irq" read:4KiB:1 read:4KiB:32
}

# This disk ends each request from a timer interrupt, after 100 us.
prepare_dm_crypt() {
	rmmod null_blk
	insmod "$(find /modules -name '*-null_blk.ko')" irqmode=2 completion_nsec=100000
	dd if=/dev/zero of=/dev/ram0 bs=1M count=16 oflag=direct 2>/dev/null
}

measure_dm_crypt() {
	local disk="$MAPPER/$build"

	once prepare_dm_crypt
	if [ "$build" = stock ]; then
		# First, while these are the only queues of their name.
		crypt_rows 'strict affinity'
		for queue in /sys/devices/virtual/workqueue/kcryptd-*; do
			echo cpu >"$queue/affinity_scope"
			echo 1 >"$queue/affinity_strict"
		done
		crypt_rows 'no queues' '2 no_read_workqueue no_write_workqueue'
	fi
	crypt_rows "$build"
	plan 'module: dm-crypt' "$build" "$disk" read:1MiB:1 write:1MiB:1 polled-read:4KiB:1
	dm_create null '0 32768 crypt cipher_null-ecb - 0 /dev/ram0 0'
	plan 'module: dm-crypt without a cipher' "$build" $MAPPER/null \
		read:4KiB:1 read:4KiB:32 write:4KiB:32
	run_plan

	plan 'module: dm-crypt beside busy CPUs' "$build" "$disk" read:4KiB:1 write:4KiB:1
	plan 'module: dm-crypt with interrupts beside busy CPUs' "$build" "$disk-irq" read:4KiB:1
	run_plan_on_busy_cpus
	neighbour 'dm-crypt writing' "$build" "$disk" write:128KiB:32
	dmsetup --noudevsync remove_all
}

# For make demo.
measure_brief_dm_crypt() {
	once dd if=/dev/zero of=/dev/ram0 bs=1M count=16 oflag=direct status=none
	crypt crypt /dev/ram0
	# shellcheck disable=SC2086
	plan 'module: dm-crypt' "$build" $MAPPER/crypt $SMALL
	run_plan
	dm_close crypt
}

measure_dm_verity() {
	once verity_format >/dev/null
	verity_open
	plan 'module: dm-verity' "$build" $MAPPER/verity read:4KiB:1 read:4KiB:32 read:1MiB:1
	run_plan
	dm_close verity
	[ "$build" = stock ] || return 0
	OPTIONS=--use-tasklets verity_open
	plan 'module: dm-verity' 'in softirq' $MAPPER/verity read:4KiB:1 read:4KiB:32
	run_plan
	dm_close verity
}

# In less time, a deep queue of large requests would only fill and drain once.
measure_split_dm_verity() {
	once verity_format >/dev/null
	verity_open
	plan 'module: dm-verity' "$build" $MAPPER/verity read:4KiB:1 read:4KiB:32 read:1MiB:1 \
		read:1MiB:32:2000
	run_plan
	dm_close verity
}

measure_split_zram() {
	zram_open 16M
	seq 3000000 | dd of=/dev/zram0 bs=1M count=16 iflag=fullblock oflag=direct 2>/dev/null
	for direction in read write; do
		plan 'module: zram' "$build" /dev/zram0 $direction:4KiB:1 $direction:4KiB:32 \
			$direction:1MiB:1 $direction:1MiB:32:1000
	done
	run_plan
}

measure_loop() {
	once dd if=/dev/zero of=/tmp/disk bs=1M count=16 status=none
	losetup /dev/loop0 /tmp/disk
	# shellcheck disable=SC2086
	plan 'module: loop' "$build" /dev/loop0 $SMALL
	run_plan
	losetup -d /dev/loop0
}

measure_btrfs() {
	mkfs.btrfs -qf /dev/ram2 >/dev/null
	mount -t btrfs -o compress=zstd:1 /dev/ram2 /mnt
	dd if=/dev/zero of=/mnt/direct bs=1M count=8 oflag=direct status=none
	truncate -s 8M /mnt/cached
	plan 'module: btrfs' "$build" /mnt/direct read:4KiB:1 read:4KiB:32 write:4KiB:32
	plan 'module: btrfs' "$build" /mnt/cached cached-write:1MiB:1:500
	run_plan
	neighbour 'btrfs compressing' "$build" /mnt/cached cached-write:1MiB:2
	umount /mnt
}

# wireguard_side NUMBER [NAMESPACE]: its packets travel over the first namespace's loopback.
wireguard_side() {
	local other=$((3 - $1))

	/ref/ip link add "wg$1" type wireguard
	wg set "wg$1" private-key "/tmp/key$1" listen-port "$1" peer "$(wg pubkey </tmp/key$other)" \
		allowed-ips 10.0.0.$other/32 endpoint 127.0.0.1:$other
	[ $# -eq 1 ] || /ref/ip link set "wg$1" netns "$2"
	printf '%s\n' "address add 10.0.0.$1/24 dev wg$1" "link set wg$1 up" |
		/ref/ip ${2:+-n "$2"} -batch -
}

prepare_wireguard() {
	/ref/ip link set lo up
	/ref/ip netns add far
	exec 3</run/netns/far
	(umask 77 && wg genkey >/tmp/key1 && wg genkey >/tmp/key2)
}

measure_wireguard() {
	once prepare_wireguard
	wireguard_side 1
	wireguard_side 2 far
	in_kernel 'module: WireGuard, 64 KiB of a TCP stream' "$build" \
		"send 3@10.0.0.2 65536 1 $JOBS 750 0"
	in_kernel 'module: WireGuard, a round trip' "$build" 'echo 3@10.0.0.2 64 1 1 250 0'
	/ref/ip link del wg1
	/ref/ip -n far link del wg2
}

measure_computing() {
	neighbour 'computing items' "$build"
	rmmod computing
	insmod "$build/computing.ko" highpri=1
	neighbour 'computing items of high priority' "$build"
	rmmod computing
}

rounds=$1
shift
rmmod brd
insmod "$(find /modules -name '*-brd.ko' | head -n 1)" rd_nr=3 rd_size=$((524288 * JOBS))
for row; do
	module=${row#split-}
	module=${module#brief-}
	for round in $(seq "$rounds"); do
		for build in converted stock; do
			case $build:$row in
			converted:split-*) use split "$module" ;;
			*) use $build "$module" ;;
			esac
			"measure_$(echo "$row" | tr - _)"
			case $build:$row in
			converted:split-zram) workers_helped zram ;;
			converted:split-*) workers_helped system ;;
			converted:*) kws_ran . 100 ;;
			esac
		done
	done
done
