#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# crypt_speed.sh ROUNDS: fio on a RAM disk, through kws-crypt and through dm-crypt.
set -e

# shellcheck source=selftests/dm.sh
. ./dm.sh

insmod kws_crypt.ko

table="aes-xts-plain64 $(random_key 128) 0 /dev/ram0 0"
dm_create kws "0 32768 kws-crypt $table engine=kws"
dm_create workqueue "0 32768 kws-crypt $table engine=workqueue"
dm_create inline "0 32768 kws-crypt $table engine=inline"
dm_create dm-crypt "0 32768 crypt $table"
dm_create dm-crypt-no-queues "0 32768 crypt $table 2 no_read_workqueue no_write_workqueue"
dd if=/dev/zero of=/dev/ram0 bs=1M count=16 oflag=direct 2>/dev/null

{
	printf '[global]\nthread\ndirect=1\nioengine=libaio\nstonewall\ntime_based\n'
	printf 'percentile_list=99\nlat_percentiles=1\nclocksource=clock_gettime\ninvalidate=0\n'
	for _ in $(seq "$1"); do
		for load in read:4k:1 write:4k:1 read:4k:32 write:4k:32 \
			read:1M:1 write:1M:1 read:1M:32 write:1M:32; do
			for engine in kws workqueue inline dm-crypt dm-crypt-no-queues; do
				echo "$load:$engine" | awk -F: '{ printf "[crypt: %s %s, depth %s|%s]\n" \
					"rw=rand%s\nbs=%s\niodepth=%s\nfilename=/dev/mapper/%s\n" \
					"runtime=%dms\n", $1, $2, $3, $4, $1, $2, $3, $4,
					$2 $3 == "1M32" ? 600 : 250 }'
			done
		done
	done
} >/tmp/jobs

/ref/fio --output-format=json --eta=never /tmp/jobs | /ref/jq -r '.jobs[] | .jobname as $name |
	(if .read.total_ios > 0 then .read else .write end) |
	["", ($name | split("|")[]), .total_ios, .runtime * 1000000, 0, 0, 0, 0, 0,
	 .lat_ns.percentile["99.000000"]] | @tsv'
