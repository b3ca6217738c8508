#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's NVMe host and target, unedited, with all or some of their modules on the drop-in.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

family='nvme-core nvme-fabrics nvmet nvme-loop'
target=/sys/kernel/config/nvmet
queues=/sys/kernel/debug/kws_wq/queues

begin_with converted/nvme-loop.ko fio
mount -t configfs none /sys/kernel/config && undo 'umount /sys/kernel/config'
rmmod nvme-loop nvmet nvme-fabrics nvme-core

# load_family CONVERTED...: the others are stock.
load_family() {
	for module in $family; do
		case " $* " in
		*" $module "*) use converted "$module" ;;
		*) use stock "$module" ;;
		esac
	done
}

# With buffered I/O the target has a work item for each request.
connect() {
	truncate -s 32M "$tmp/disk"
	mkdir $target/subsystems/test $target/subsystems/test/namespaces/1 $target/ports/1
	echo 1 >$target/subsystems/test/attr_allow_any_host
	printf %s "$tmp/disk" >$target/subsystems/test/namespaces/1/device_path
	echo 1 >$target/subsystems/test/namespaces/1/buffered_io
	echo 1 >$target/subsystems/test/namespaces/1/enable
	echo loop >$target/ports/1/addr_trtype
	ln -s $target/subsystems/test $target/ports/1/subsystems/test
	echo transport=loop,nqn=test >/dev/nvme-fabrics
	until [ -b /dev/nvme0n1 ]; do
		sleep 0.1
	done
}

# nvme-loop has nvme-core delete its controller in a work item, and flushes that queue as it leaves.
use_and_unload() {
	connect
	fio_verify --filename=/dev/nvme0n1 --direct=1 --ioengine=libaio --size=4M --name=deep --iodepth=16
	echo 1 >/sys/class/nvme/nvme0/reset_controller
	fio_verify --filename=/dev/nvme0n1 --direct=1 --size=1M --bsrange=4k-4k --name=small
	cp $queues "$tmp/queues"
	rm $target/ports/1/subsystems/test
	rmdir $target/ports/1 $target/subsystems/test/namespaces/1 $target/subsystems/test
	rmmod nvme-loop
	sleep 1
	rmmod nvmet nvme-fabrics nvme-core
}

whole_family_runs_on_kws() {
	# shellcheck disable=SC2086
	load_family $family
	use_and_unload
	exits 1 grep 'unconverted$' "$tmp/queues"
	kws_ran '^nvme-(wq|reset-wq|delete-wq)$' 3
	kws_ran '^nvmet-wq$' 500
}

core_alone_goes_to_the_kernel() {
	load_family nvme-core
	use_and_unload
	grep '^nvme-delete-wq kernel .* unconverted$' "$tmp/queues"
}

all_but_the_transport_go_to_the_kernel() {
	load_family nvme-core nvme-fabrics nvmet
	use_and_unload
	exits 1 grep '^[^ ]* kws ' "$tmp/queues"
}

# nvme-loop links to the stock core, and nothing unconverted links to it or to the target.
target_and_transport_run_on_kws() {
	load_family nvmet nvme-loop
	use_and_unload
	kws_ran '^nvmet-wq$' 500
}

run_tests whole_family_runs_on_kws core_alone_goes_to_the_kernel \
	all_but_the_transport_go_to_the_kernel target_and_transport_run_on_kws
