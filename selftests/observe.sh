#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# observe.sh [TEST]...: sysfs, debugfs, the tracepoints, and the commands of kwsctl that show them.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

user=/sys/kernel/kws/user

begin
needs_programs jq
use_cpus 2
load kws
load_ops
load kws_test_ops
truncate -s 6M small && truncate -s 1000G endless || exit 1

# until_output COMMAND...
until_output() {
	for _ in $(seq 100); do
		"$@" | grep . && return
		sleep 0.1
	done
	return 1
}

jobs_on() {
	kwsctl stats --json | jq ".[] | select(.pool == \"user\" and .cpu == $1).run"
}

sysfs_changes_a_pool() {
	cmp $user/cpus /sys/devices/system/cpu/possible
	[ "$(cd $user && cat name nice max_workers victims | xargs)" = 'user 0 256 local' ]
	echo 1 >$user/cpus && echo 7 >$user/nice && echo 9 >$user/max_workers
	echo random >$user/victims
	[ "$(cd $user && cat nice max_workers victims | xargs)" = '7 9 random' ]
	grep -x '[0,]*2' $user/cpumask
	# Before any job: once a CPU has a spare, either of its workers may retire.
	pid=$(awk '$1 == "user" && $2 == 1 { print $3; exit }' /sys/kernel/debug/kws/workers)
	[ "$(cut -d' ' -f19 "/proc/$pid/stat")" -eq 7 ]
	grep '^kws/1:[0-9]*-user$' "/proc/$pid/comm"
	before=$(jobs_on 0)
	kwsctl verity small
	[ "$(jobs_on 0)" -eq "$before" ]
	echo 3 >$user/cpumask && echo 0 >$user/nice && echo 256 >$user/max_workers
	echo local >$user/victims
}

sysfs_refuses_bad_values() {
	before=$(cat $user/*)
	for bad in cpus= cpus=x cpus=9999 cpus=1-0 cpumask=0 cpumask=zz nice=20 nice=-21 nice=1x \
		max_workers=0 max_workers=-1 max_workers=4294967296 victims=nearest victims= name=x; do
		echo "${bad#*=}" | exits 1 tee "$user/${bad%=*}"
	done
	[ "$(cat $user/*)" = "$before" ]
}

pool_names_stay_text() {
	load kws_test_pools
	names=/sys/kernel/kws
	[ "$(cat "$names/..~2/name" "$names/user~2/name")" = "$(printf '..\nuser')" ]
	[ "$(cat "$names/a!b <\"c\\>/name")" = 'a/b <"c\>' ]
	kwsctl stats --json | json_holds 'any(.pool == "a/b <\"c\\>")'
	kwsctl top -d 10 --json | json_holds 'any(.pool == "a/b <\"c\\>")'
	[ "$(awk '{ print NF }' /sys/kernel/debug/kws/stats | uniq)" -eq 13 ]
	rmmod kws_test_pools
	[ "$(cd $names && echo *)" = 'system user' ]
}

debugfs_shows_what_blocks() {
	echo 1 >/sys/module/kws_test_ops/parameters/shut
	kwsctl run gate small &
	# shellcheck disable=SC2016
	until_output awk '$1 == "user" && $5 == "blocked" && $6 >= 300 && $7 == "kws_lane_run"' \
		/sys/kernel/debug/kws/workers
	echo 0 >/sys/module/kws_test_ops/parameters/shut
	wait
	grep '^system 0 [0-9]* 0 idle - -$' /sys/kernel/debug/kws/workers
}

top_shows_load_and_depth() {
	# With one worker, a lane has to wait however slow the guest is. A spare would take it.
	echo 0 >$user/cpus && echo 1 >$user/max_workers
	kwsctl verity endless &
	kwsctl top -d 300 -n 10 --json >views
	kwsctl top -d 300 -n 1 | grep '^user  *0 \[#'
	kill $!
	echo 0-1 >$user/cpus && echo 256 >$user/max_workers
	json_holds 'any(.pool == "user" and .cpu == 0 and .load_percent > 30 and .depth > 0)' views
	json_holds 'map(select(.pool == "system")) | length == 20 and all(.load_percent == 0)' views
}

trace_agrees_with_the_counters() {
	needs /sys/kernel/tracing/instances tracefs
	grep -q tracefs_instance_create "$here/kwsctl" || skip "needs a kwsctl built with libtracefs"
	before=$(($(jobs_on 0) + $(jobs_on 1)))
	kwsctl trace --json -o t sh -c 'kwsctl verity small >/dev/null; sleep 1' >summary
	jobs=$(($(jobs_on 0) + $(jobs_on 1) - before))
	# One for each MiB at least. A job whose item still runs elsewhere calls nothing.
	calls=$(jq .callbacks summary)
	[ "$calls" -ge 6 ] && [ "$calls" -le "$jobs" ] || return
	json_holds "map(select(.name == \"kws_lane_run\" and .dur > 0)) | length == $calls" t.json
	json_holds "map(select(.ph == \"f\")) | length == $(jq .steals summary)" t.json
	grep '>kws_lane_run</text>' t.svg

	kwsctl trace -o loop insmod "$MODULES/kws_loop.ko"
	rmmod kws_loop
	json_holds 'any(.name == "fill") and any(.name == "sum_body")' loop.json

	exits 3 kwsctl trace -o odd sh -c "insmod '$MODULES/kws_test_pools.ko'; exit 3"
	rmmod kws_test_pools
	json_holds 'map(select(.name == "nothing")) | length == 3' odd.json
	json_holds 'any(.args.name == "a/b <\"c\\>")' odd.json
	grep -F 'a/b &#60;"c\&#62;' odd.svg
	exits 1 kwsctl trace -o /missing/name true
	exits 1 kwsctl trace missing-command
	kwsctl trace -t 1 -o timed sleep 100
	sh -c "trap '' CHLD; exec kwsctl trace -o ignored true"
	kwsctl trace -o piped sleep 1 2>&1 | true
	[ -z "$(find /sys/kernel/tracing/instances -maxdepth 1 -name 'kws*')" ]
}

EVENTS='submit start end steal sleep wake'

# all_events_in FILE
all_events_in() {
	for event in $EVENTS; do
		grep -m1 "kws_${event}[]:]" "$1"
	done
}

trace_cmd_records() {
	needs_programs trace-cmd
	trace-cmd record -e kws kwsctl verity small
	trace-cmd report >events
	all_events_in events
	grep -m1 'kws_start: .*pool=user job=0x[0-9a-f]* function=kws_lane_run' events
}

perf_records() {
	needs_programs perf
	perf record -a -B -N --no-bpf-event -e 'kws:*' kwsctl verity small
	perf script >report
	all_events_in report
}

bpftrace_counts() {
	needs_programs bpftrace
	bpftrace -c "$here/kwsctl verity small" -e 'tracepoint:kws:* { @[probe] = count() }' >report
	all_events_in report
}

[ $# -gt 0 ] || set -- sysfs_changes_a_pool sysfs_refuses_bad_values pool_names_stay_text \
	debugfs_shows_what_blocks top_shows_load_and_depth trace_agrees_with_the_counters \
	trace_cmd_records perf_records bpftrace_counts
run_tests "$@"
