#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# device.sh [PROGRAM [SECONDS]]: runs a program that tests /dev/kws. The time is the fuzzer's.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# -gt 0 ] || run_each ioctl_test item_test batch_test split_test stall_test retry_test \
	user_test cgroup_test freezer_test fuzz_test ioctl_test32 item_test32

begin
needs "$here/$1" "the program $1, which was not built"
case $1 in
stall_test | retry_test)
	needs /dev/fuse FUSE
	needs /proc/sys/vm/unprivileged_userfaultfd userfaultfd
	;;
cgroup_test)
	needs /dev/loop-control "loop devices"
	use_cgroup memory io
	needs cgroup/io.max CONFIG_BLK_DEV_THROTTLING
	;;
freezer_test)
	needs /dev/fuse FUSE
	use_freezer
	;;
esac
[ "$1" = fuzz_test ] || use_cpus 2

load kws
load_ops
load kws_test_ops
undo "echo 0 >/sys/module/kws_test_ops/parameters/shut"
FUZZ_SECONDS=${2:-8} "$1"
