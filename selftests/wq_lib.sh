# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154
# For the tests and benchmarks of the kernel's own modules, after lib.sh. Those are built from the
# kernel's source, and put beside this file in the directories stock, converted and split.

export DM_DISABLE_UDEV=1

# begin_with PATH PROGRAM...: in place of begin. PATH is that of a module, or of their directory.
begin_with() {
	needs "$here/$1" "$1, which is built from the kernel's source"
	shift
	needs_programs "$@"
	begin
	mkdir -p mnt /run /var/run
	load kws
	load kws_wq log_queues=1
}

# use BUILD MODULE: puts that build in the place of the one that is loaded.
use() {
	local loaded

	loaded=/sys/module/$(echo "$2" | tr - _)/initstate
	[ ! -e "$loaded" ] || rmmod "$2"
	mark_log
	insmod "$here/$1/$2.ko"
	undo "[ ! -e $loaded ] || rmmod $2"
}

# use_ram_disk KIB [COUNT]: /dev/ram0, of that size, is the only one, or the first of so many.
use_ram_disk() {
	rmmod brd
	insmod "$here/stock/brd.ko" rd_nr="${2:-1}" rd_size="$1"
}

# kws_ran PATTERN COUNT: since the last use, kws has run at least so many items for such queues.
kws_ran() {
	{
		new_log | sed -n 's/.*kws_wq: destroyed: //p'
		cat /sys/kernel/debug/kws_wq/queues
	} | awk -v pattern="$1" -v wanted="$2" '$1 ~ pattern { run += $3 }
		END { print "kws ran", run + 0, "items for", pattern; exit run < wanted }' >"$tmp/ran" ||
		{ cat "$tmp/ran"; return 1; }
	cat "$tmp/ran" >>"$tmp/.notes"
}

# workers_helped POOL: its workers have taken part in a loop.
workers_helped() {
	awk -v pool="$1" '$1 == pool { run += $4 } END { print "kws ran", run + 0, "jobs in", pool
		exit !run }' /sys/kernel/debug/kws/stats >>"$tmp/.notes"
}

# tmpfs cannot zero a range, and the loop driver logs that before the caller writes zeros itself.
allow_loop_on_tmpfs() {
	allow_log 'operation not supported error, dev loop'
}

# foreign COMMAND...: runs another project's test, which has been put beside this file.
# OpenSSL is told that the CPU has no vector instructions, since an emulator runs those slowly.
foreign() {
	CRYPTSETUP_PATH=$(dirname "$(command -v cryptsetup)") OPENSSL_ia32cap=0 bash "$@"
}

# fio_verify OPTION...: random writes of random sizes, which are read back and checked.
fio_verify() {
	fio --thread --verify=crc32c --verify_fatal=1 --verify_state_save=0 --randseed="$SEED" \
		--rw=randwrite --bsrange=4k-256k "$@"
}

# crypt_open SECTORS [FEATURES [DISK]]: makes /dev/mapper/crypt, by default on a RAM disk.
crypt_open() {
	local key

	key=$(seq 1000 1031 | tr -d '\n')
	echo "0 $1 crypt aes-xts-plain64 $key 0 ${3:-/dev/ram0} 0 $2" |
		dmsetup --noudevsync create crypt
}

dm_close() {
	dmsetup --noudevsync remove --retry "$@"
}

# verity_open: makes /dev/mapper/verity from 8 MiB of /dev/ram0, with the hashes on /dev/ram1.
# Here and in verity_format, OPTIONS may have more for veritysetup.
# shellcheck disable=SC2086
verity_open() {
	veritysetup open /dev/ram0 verity /dev/ram1 --root-hash-file="$tmp/root-hash" ${OPTIONS:-}
}

# shellcheck disable=SC2086
verity_format() {
	dd if=/dev/urandom of=/dev/ram0 bs=1M count=8 iflag=fullblock oflag=direct 2>/dev/null
	veritysetup format /dev/ram0 /dev/ram1 --data-blocks=2048 \
		--root-hash-file="$tmp/root-hash" ${OPTIONS:-}
}

cryptsetup_verity_test() {
	allow_loop_on_tmpfs
	# It corrupts its devices, and asks for features that the kernel may lack.
	allow_log 'is corrupted' 'Buffer I/O error' 'callbacks suppressed' 'reached maximum errors' \
		'verity-fec: ' 'error adding target to table' 'Unrecognized verity feature' \
		'Invalid number of feature args' 'Device or resource busy'
	foreign "$here/verity-compat-test"
}

# zram_open SIZE
zram_open() {
	echo zstd >/sys/block/zram0/comp_algorithm
	echo "$1" >/sys/block/zram0/disksize
}

swapped() {
	awk -v name="$1" '$1 == name { print $2 }' /proc/vmstat
}

# swap_under_pressure DISK [FIO_OPTION...]
swap_under_pressure() {
	local disk="$1" free

	shift
	mkswap "$disk"
	swapon "$disk"
	free=$(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo)
	# All memory and 40 MiB more, since that figure is an estimate and pages in the swap cache
	# need no read. Reading back in order can send every page through swap, so most of it is
	# ballast in ramfs, which cannot go there.
	mount -t ramfs none "$tmp/mnt"
	dd if=/dev/zero of="$tmp/mnt/ballast" bs=1M count=$((free / 1024 - 48))
	mount -t tmpfs none "$tmp/mnt"
	fio_verify --name=big --filename="$tmp/mnt/big" --size=88M --fallocate=none \
		--rw=write --bsrange=1M-1M --verify=xxhash --verify_interval=4k "$@"
	umount "$tmp/mnt"
	umount "$tmp/mnt"
	swapoff "$disk"
	note "$(swapped pswpout) pages went to swap, and $(swapped pswpin) came back"
	[ "$(swapped pswpout)" -gt 4000 ]
	[ "$(swapped pswpin)" -gt 4000 ]
}
