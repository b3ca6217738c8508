#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# commands.sh ROUNDS: kwsctl beside the programs that it replaces, on files in memory.
set -e
cd /tmp

# The time since boot and the time spent busy, in hundredths of a second.
clocks() {
	awk 'NR == 1 { printf "%d ", $1 * 100 } $1 == "cpu" { print $2 + $3 + $4 + $7 + $8 }' \
		/proc/uptime /proc/stat
}

# sample LOAD ENGINE ITEMS COMMAND
sample() {
	before=$(clocks)
	# On a terminal, kwsctl would draw its progress.
	sh -ec "$4" >/dev/null 2>errors || { cat errors; exit 1; }
	echo "$before $(clocks)" | awk -v head="\t$1\t$2\t$3" \
		'{ printf "%s\t%d0000000\t%d0000000\n", head, $3 - $1, $4 - $2 }'
}

other_cpus() {
	for cpu in $(seq $((cpus - 1))); do
		echo "$1" >"/sys/devices/system/cpu/cpu$cpu/online"
	done
}

cpus=$(nproc)
mkdir small medium
head -c 1048576 /dev/urandom >piece
for i in $(seq 64); do cp piece "medium/$i"; done
cat medium/* >large
text=$(head -c 3072 piece | base64 | tr -d '\n')
for i in $(seq 4000); do printf %s "$text" >"small/$i"; done

for _ in $(seq "$1"); do
	load="verity: a MiB of 64"
	sample "$load" kws 64 "kwsctl verity large"
	sample "$load" "fsverity digest" 64 "/ref/fsverity digest large"
	sample "$load" "one of those on each CPU" $((64 * cpus)) \
		"seq 0 $((cpus - 1)) | xargs -P$cpus -I@ taskset -c @ /ref/fsverity digest large"
	other_cpus 0
	sample "$load" "kws on one CPU" 64 "kwsctl verity large"
	other_cpus 1

	for files in "medium 64 1 MiB" "small 4000 4 KiB"; do
		# shellcheck disable=SC2086
		set -- $files
		load="sum: $2 files of $3 $4"
		sample "$load" kws "$2" "kwsctl sum $1/*"
		sample "$load" sha256sum "$2" "/ref/sha256sum $1/*"
		sample "$load" "xargs -P sha256sum" "$2" \
			"echo $1/* | xargs -P$cpus -n$((($2 + cpus - 1) / cpus)) /ref/sha256sum"
	done
done
