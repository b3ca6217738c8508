#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# modules_speed.sh ROUNDS MODULE...: the kernel's modules, converted and stock in turn.
set -e

# shellcheck source=selftests/lib.sh
. ./lib.sh
# shellcheck source=selftests/wq_lib.sh
. ./wq_lib.sh

tmp=/tmp
mkdir -p /mnt /run /var/run
insmod kws_wq.ko log_queues=1

# Hundredths of a second: since the boot, and for which CPUs were idle.
cat >/tmp/clock <<'END'
awk 'NR == 1 { now = $1 * 100 } NR == 2 { print now, $5 + $6 }' /proc/uptime /proc/stat >>/tmp/clocks
END

# For each pair of clock readings, how many CPUs were busy.
busy_cpus() {
	awk -v cpus="$(nproc)" 'NR % 2 { now = $1; idle = $2; next }
		{ print cpus - ($2 - idle) / ($1 - now) }' /tmp/clocks
	rm /tmp/clocks
}

# fio_loads OPTIONS LOAD...: a load is DIRECTION:SIZE:DEPTH[:MILLISECONDS].
fio_loads() {
	{
		printf '[global]\nthread\nstonewall\ntime_based\nioengine=libaio\n'
		printf 'percentile_list=99\nlat_percentiles=1\nclocksource=clock_gettime\n'
		printf 'exec_prerun=sh /tmp/clock\nexec_postrun=sh /tmp/clock\n'
		echo "$1" | tr ' ' '\n'
		shift
		printf '%s\n' "$@" | awk -F: '{ printf "[%s %s, depth %s]\nrw=rand%s\nbs=%s\niodepth=%s\n" \
			"runtime=%dms\n", $1, $2, $3, $1, $2, $3, $4 ? $4 : 500 }'
	} >/tmp/jobs
	(cd /tmp && /ref/fio --output-format=json --output=results --eta=never jobs >/dev/null)
	busy_cpus >/tmp/busy
	sed -n '/^{/,$p' /tmp/results | /ref/jq -r --slurpfile busy /tmp/busy --arg name "$module" \
		--arg build "$build" '.jobs | to_entries[] | .key as $i | .value | .jobname as $load |
		(if .read.total_ios > 0 then .read else .write end) | (.runtime * 1000000) as $ns |
		["", "module: \($name), \($load)", $build, .total_ios, $ns, ($busy[$i] * $ns | floor),
		 0, 0, 0, 0, .lat_ns.percentile["99.000000"]] | @tsv'
}

RAW='direct=1 invalidate=0'

# beside_busy_cpus OPTIONS LOAD...: as fio_loads, while each CPU has a task that computes.
beside_busy_cpus() (
	module="$module beside busy CPUs"
	spinners=
	for _ in $(seq "$(nproc)"); do
		while :; do :; done &
		spinners="$spinners $!"
	done
	fio_loads "$@"
	# shellcheck disable=SC2086
	kill $spinners
)

measure_dm_crypt() {
	crypt_open 32768
	dd if=/dev/zero of=/dev/ram0 bs=1M count=16 oflag=direct 2>/dev/null
	# shellcheck disable=SC2086
	fio_loads "$RAW filename=/dev/mapper/crypt" \
		${LOADS:-read:4k:1 read:4k:32 write:4k:1 write:4k:32 read:1M:1 write:1M:1}
	dm_close crypt
	[ -n "${LOADS:-}" ] || measure_dm_crypt_further
}

measure_dm_crypt_further() {
	local module=dm-crypt build="$build" disk

	disk="$RAW filename=/dev/mapper/crypt"
	crypt_open 32768
	beside_busy_cpus "$disk" read:4k:1 write:4k:1
	module='dm-crypt polled'
	fio_loads "$disk userspace_reap iodepth_batch_complete_min=0" read:4k:1
	dm_close crypt

	# This disk ends each request from a timer interrupt, after 100 us.
	module='dm-crypt with interrupts'
	crypt_open 32768 '' /dev/nullb0
	fio_loads "$disk" read:4k:1 read:4k:32
	beside_busy_cpus "$disk" read:4k:1
	dm_close crypt

	# The limit for any scheduler at depth 1.
	[ "$build" = stock ] || return 0
	module=dm-crypt build='without queues'
	crypt_open 32768 '2 no_read_workqueue no_write_workqueue'
	fio_loads "$disk" read:4k:1 write:4k:1
	dm_close crypt
}

measure_dm_verity() {
	verity_format >/dev/null
	verity_open
	fio_loads "$RAW filename=/dev/mapper/verity" read:4k:1 read:4k:32 read:1M:1
	dm_close verity
}

measure_split_dm_verity() {
	verity_format >/dev/null
	verity_open
	# In half a second, a deep queue of large reads would only fill and drain once.
	fio_loads "$RAW filename=/dev/mapper/verity" read:4k:1 read:4k:32 read:1M:1 read:1M:32:2000
	dm_close verity
}

measure_split_zram() {
	zram_open 16M
	seq 3000000 | dd of=/dev/zram0 bs=1M count=16 iflag=fullblock oflag=direct 2>/dev/null
	fio_loads "$RAW filename=/dev/zram0 buffer_compress_percentage=50" read:4k:1 read:4k:32 \
		read:1M:1 read:1M:32 write:4k:1 write:4k:32 write:1M:1 write:1M:32
}

measure_loop() {
	dd if=/dev/zero of=/tmp/disk bs=1M count=16 2>/dev/null
	losetup /dev/loop0 /tmp/disk
	fio_loads "$RAW filename=/dev/loop0" read:4k:1 read:4k:32 write:4k:1 write:4k:32
	losetup -d /dev/loop0
}

measure_btrfs() {
	/ref/mkfs.btrfs -qf /dev/ram2 >/dev/null
	mount -t btrfs -o compress=zstd:1 /dev/ram2 /mnt
	dd if=/dev/urandom of=/mnt/direct bs=1M count=8 iflag=fullblock oflag=direct 2>/dev/null
	fio_loads "$RAW filename=/mnt/direct" read:4k:1 read:4k:32 write:4k:32
	fio_loads 'filename=/mnt/cached size=8M fallocate=none sync=1 buffer_compress_percentage=60' \
		write:1M:1
	umount /mnt
}

# A sample's items are KiB for the stream, and round trips for the pings.
measure_wireguard() {
	/ref/ip link set lo up
	for side in 1 2; do
		/ref/ip netns add side$side
		/ref/ip link add wg$side type wireguard
		/ref/ip link set wg$side netns side$side
		/ref/wg genkey >/tmp/key$side 2>/dev/null
	done
	for side in 1 2; do
		other=$((3 - side))
		/ref/ip netns exec side$side /ref/wg set wg$side private-key /tmp/key$side \
			listen-port $side peer "$(/ref/wg pubkey </tmp/key$other)" \
			allowed-ips 10.0.0.$other/32 endpoint 127.0.0.1:$other
		/ref/ip -n side$side address add 10.0.0.$side/24 dev wg$side
		/ref/ip -n side$side link set wg$side up
	done
	/ref/ip netns exec side2 /ref/iperf3 --server --one-off >/dev/null &
	server=$!
	/ref/ip netns exec side1 /ref/ping -qc 3 -i 0.5 10.0.0.2 >/dev/null

	sh /tmp/clock
	/ref/ip netns exec side1 /ref/iperf3 --client 10.0.0.2 --time 2 --json >/tmp/results
	sh /tmp/clock
	wait $server
	/ref/jq -r --argjson busy "$(busy_cpus)" --arg build "$build" '.end.sum_received |
		(.seconds * 1e9) as $ns | ["", "module: wireguard, a KiB of TCP", $build,
		(.bytes / 1024 | floor), ($ns | floor), ($busy * $ns | floor), 0, 0, 0, 0, 0] | @tsv' \
		/tmp/results

	sh /tmp/clock
	/ref/ip netns exec side1 /ref/ping -A -c 1000 10.0.0.2 >/tmp/results
	sh /tmp/clock
	sed -n 's/.* time=\([0-9.]*\) ms/\1/p' /tmp/results | sort -n |
		awk -v busy="$(busy_cpus)" -v build="$build" '{ ns += $1 * 1e6 } NR == 990 { p99 = $1 * 1e6 }
		END { printf "\tmodule: wireguard, ping\t%s\t%d\t%.0f\t%.0f\t0\t0\t0\t0\t%.0f\n", build, NR,
			ns, busy * ns, p99 }'
	for side in 1 2; do
		/ref/ip -n side$side link del wg$side
		/ref/ip netns del side$side
	done
}

rounds=$1
shift
rmmod brd
insmod "$(find /modules -name '*-brd.ko' | head -n 1)" rd_nr=3 rd_size=524288
[ -n "${LOADS:-}" ] || {
	rmmod null_blk
	insmod "$(find /modules -name '*-null_blk.ko')" irqmode=2 completion_nsec=100000
}
for module; do
	for _ in $(seq "$rounds"); do
		for build in converted stock; do
			case $build:$module in
			converted:split-*) use split "${module#split-}" ;;
			*) use $build "${module#split-}" ;;
			esac
			"measure_$(echo "$module" | tr - _)"
			case $build:$module in
			converted:split-zram) workers_helped zram ;;
			converted:split-*) workers_helped system ;;
			converted:*) kws_ran . 100 ;;
			esac
		done
	done
done
