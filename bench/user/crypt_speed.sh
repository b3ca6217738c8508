#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# crypt_speed.sh ROUNDS: fio on a RAM disk, through kws-crypt and through dm-crypt.
set -e

# shellcheck source=selftests/dm.sh
. ./dm.sh
# shellcheck source=bench/user/loads.sh
. ./loads.sh

insmod kws_crypt.ko

table="aes-xts-plain64 $(random_key 128) 0 /dev/ram0 0"
dm_create kws "0 32768 kws-crypt $table engine=kws"
dm_create workqueue "0 32768 kws-crypt $table engine=workqueue"
dm_create inline "0 32768 kws-crypt $table engine=inline"
dm_create dm-crypt "0 32768 crypt $table"
dm_create dm-crypt-no-queues "0 32768 crypt $table 2 no_read_workqueue no_write_workqueue"
dd if=/dev/zero of=/dev/ram0 bs=1M count=16 oflag=direct 2>/dev/null

for _ in $(seq "$1"); do
	for load in 4KiB:1 4KiB:32 1MiB:1 1MiB:32:600; do
		for direction in read write; do
			for engine in kws workqueue inline dm-crypt dm-crypt-no-queues; do
				plan 'crypt: RAM disk' $engine /dev/mapper/$engine "$direction:$load"
			done
		done
	done
	run_plan
done
