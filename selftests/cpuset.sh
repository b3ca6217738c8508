#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A cpuset partition isolates CPU 1 while pools are running, and gives it back.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

user=/sys/kernel/kws/user

begin
use_cpus 2
use_cgroup cpuset
needs cgroups/cpuset.cpus.isolated "Linux 6.8 or later, which shows partitions to modules"
echo 1 >cgroup/cpuset.cpus
truncate -s 4M file
load kws
load_ops
all=$(cat $user/cpus)

partition() {
	echo "$1" >cgroup/cpuset.cpus.partition
	grep -x "$1" cgroup/cpuset.cpus.partition
}

jobs_on_1() {
	awk '$1 == "user" && $2 == 1 { print $4 }' /sys/kernel/debug/kws/stats
}

has_cpu_1() {
	[ "$(cat $user/cpus)" = "$all" ]
}

lacks_cpu_1() {
	! has_cpu_1
}

# work_until CONDITION
work_until() {
	for _ in $(seq 100); do
		kwsctl run crc32c file
		! "$1" || return 0
	done
	return 1
}

# Even a caller inside the partition gets no worker there.
keeps_off_cpu_1() {
	local before

	before=$(jobs_on_1)
	sh -c 'echo 0 >cgroup/cgroup.procs && exec kwsctl run crc32c file file file'
	[ "$(jobs_on_1)" -eq "${before:-0}" ]
	awk '$1 == "user" { print "/proc/" $3 "/status" }' /sys/kernel/debug/kws/workers |
		xargs grep -hs Cpus_allowed_list | exits 1 grep -v '	0$'
}

uses_cpu_1() {
	[ "$(jobs_on_1)" -gt "${before:-0}" ]
}

pool_leaves_an_isolated_cpu_and_returns() {
	# This names no CPU.
	echo 1 >$user/nice
	partition isolated
	work_until lacks_cpu_1
	keeps_off_cpu_1
	partition member
	before=$(jobs_on_1)
	work_until has_cpu_1
	work_until uses_cpu_1
}

pool_that_is_made_meanwhile_starts_there_only_afterwards() {
	rmmod kws_ops kws
	partition isolated
	load kws
	load kws_ops
	lacks_cpu_1
	exits 1 grep '^[^ ]* 1 ' /sys/kernel/debug/kws/workers
	partition member
	work_until has_cpu_1
	work_until uses_cpu_1
}

named_cpu_is_kept() {
	echo 1 >$user/cpus
	partition isolated
	for _ in 1 2 3; do
		before=$(jobs_on_1)
		kwsctl run crc32c file
		uses_cpu_1
	done
	[ "$(cat $user/cpus)" = 1 ]
	partition member
}

run_tests pool_leaves_an_isolated_cpu_and_returns \
	pool_that_is_made_meanwhile_starts_there_only_afterwards named_cpu_is_kept
