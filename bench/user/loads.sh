# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Running loads, from fio or from inside the kernel, and printing a sample for each.
#
# A load is KIND:SIZE:DEPTH[:MILLISECONDS], such as read:4KiB:32. bench/load/ has the kinds. A load
# of depth 1 has one job, and a deeper one has a job for every two CPUs.

LOAD=/sys/module/kws_load/parameters
JOBS=$((($(nproc) + 1) / 2))

insmod kws_load.ko
mkdir /tmp/plan

# parse LOAD: sets kind, bytes, depth, jobs, ms and title.
parse() {
	local size IFS=:

	# shellcheck disable=SC2086
	set -- $1
	kind=$1 size=${2%%[A-Z]*} depth=$3 ms=${4:-250} jobs=$(($3 > 1 ? JOBS : 1))
	case $2 in
	*MiB) bytes=$((size << 20)) ;;
	*KiB) bytes=$((size << 10)) ;;
	*) bytes=$size ;;
	esac
	title="$kind $size ${2#"$size"}, depth $depth"
}

# plan NAME ENGINE FILE LOAD...: for the next run_plan. One start of fio serves them all.
plan() {
	local name="$1" engine="$2" file="$3" load

	shift 3
	for load; do
		parse "$load"
		echo "$kind $file $bytes $depth $jobs $ms|$name, $title|$engine" >>/tmp/plan/loads
	done
}

# in_kernel NAME ENGINE COMMAND: the command is for kws_load.ko.
in_kernel() {
	local sample

	echo "$3" >$LOAD/run
	read -r sample <$LOAD/run
	printf '\t%s\t%s\t%s\n' "$1" "$2" "$sample"
}

# neighbour NAME ENGINE [FILE LOAD]: how late a task wakes beside the load, or beside whatever runs.
neighbour() {
	parse "${4:-none:0B:0}"
	in_kernel "neighbour: $1" "$2" "$kind ${3:--} $bytes $depth $(($# > 2 ? jobs : 0)) 600 1"
}

# Each job leaves the clock's readings in files that bear its number.
fio_jobs() {
	printf '%s\n' '[global]' thread time_based ioengine=libaio invalidate=0 ramp_time=30ms \
		percentile_list=99 lat_percentiles=1 clocksource=clock_gettime group_reporting \
		buffer_compress_percentage=50 refill_buffers=0 \
		"exec_prerun=cat $LOAD/clock" "exec_postrun=cat $LOAD/clock"
	awk -F'[ |]' '{
		printf "[%d]\nstonewall\nrw=rand%s\nfilename=%s\nbs=%d\niodepth=%d\nnumjobs=%d\n", NR,
			$1 ~ /write/ ? "write" : "read", $2, $3, $4, $5
		printf "runtime=%dms\n%s=1\n", $6, $1 ~ /cached/ ? "sync" : "direct"
		if ($1 ~ /polled/)
			print "userspace_reap\niodepth_batch_complete_min=0"
	}' loads
}

# In version 3 of fio's terse output, a direction has its KiB, its milliseconds 3 fields later, and
# its first percentile 12 fields later. Reads start at field 6, and writes at 47.
fio_samples() {
	awk -F';' '$1 == 3 {
		getline line <"loads"; split(line, part, "|"); split(part[1], load, " ")
		getline line <($3 ".prerun.txt"); split(line, before, " ")
		getline line <($3 ".postrun.txt"); split(line, after, " ")
		at = $6 ? 6 : 47; ns = $(at + 3) * 1e6; sub(/.*=/, "", $(at + 12))
		printf "\t%s\t%s\t%.0f\t%.0f\t%.0f\t0\t0\t0\t0\t%.0f\n", part[2], part[3],
			$at * 1024 / load[3], ns, ns * (after[2] - before[2]) / (after[1] - before[1]),
			$(at + 12) * 1000
	}' results
}

# System calls are so dear in User-Mode Linux that fio would measure little else.
run_plan() (
	cd /tmp/plan || exit
	if grep -q 'User Mode Linux' /proc/cpuinfo; then
		while IFS='|' read -r command name engine; do
			in_kernel "$name" "$engine" "$command 0"
		done <loads
	else
		fio_jobs >job-file
		fio --minimal --output=results --eta=never job-file >/dev/null
		fio_samples
	fi
	rm ./*
)

# While each CPU has a task that computes.
run_plan_on_busy_cpus() {
	local spinners=''

	for _ in $(seq "$(nproc)"); do
		while :; do :; done &
		spinners="$spinners $!"
	done
	run_plan
	# shellcheck disable=SC2086
	kill $spinners
}
