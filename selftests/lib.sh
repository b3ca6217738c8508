# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What the shell tests share: results and exit codes, skipping, and leaving the machine as it was.

here=$(cd "$(dirname "$0")" && pwd)
export MODULES="$here/test_modules" PATH="$here:$PATH" LC_ALL=C
export SEED="${SEED:-$(($(od -An -N2 -tu2 /dev/urandom) + 1))}"
test=''

# shellcheck disable=SC1091
. "$here/ktap_helpers.sh"

# Results

# run_tests FUNCTION...: each is a test, which fails at its first failing command. Then exits.
run_tests() {
	local status

	ktap_print_header
	ktap_set_plan $#
	for test; do
		(set -e; "$test") >"$tmp/.log" 2>&1
		status=$?
		if [ -e "$tmp/.skip" ]; then
			ktap_test_skip "$test" >"$tmp/.log"
			cat "$tmp/.log" "$tmp/.skip" | tr '\n' ' ' && echo
			rm "$tmp/.skip"
		elif [ $status -eq 0 ]; then
			ktap_test_pass "$test"
		else
			sed 's/^/# /' "$tmp/.log"
			ktap_test_fail "$test"
		fi
	done
	[ ! -e "$tmp/.notes" ] || sed 's/^/# /' "$tmp/.notes"
	ktap_finished
}

# run_each ARGUMENT...: runs this script once with each. Fails if any fails, and skips if all do.
run_each() {
	local verdict="$KSFT_SKIP"

	for argument; do
		ktap_print_msg "${0##*/} $argument"
		"$0" "$argument"
		case $?,$verdict in
		"$KSFT_SKIP",* | *,"$KSFT_FAIL") ;;
		0,*) verdict=$KSFT_PASS ;;
		*) verdict=$KSFT_FAIL ;;
		esac
	done
	exit "$verdict"
}

# note TEXT: is shown after the results.
note() {
	echo "$1" >>"$tmp/.notes"
}

# exits STATUS COMMAND...
exits() {
	local wanted="$1" status=0

	shift
	"$@" || status=$?
	[ "$status" -eq "$wanted" ] || ! echo "$* exited with $status, not $wanted" >&2
}

# json_holds FILTER [FILE]: by itself, jq -e would pass on empty input.
json_holds() {
	local filter="$1"

	shift
	jq -en "input | ($filter)" "$@"
}

# Skipping

# skip REASON: ends the test that is running, or else the whole script.
skip() {
	if [ -n "$test" ]; then
		echo "$1" >"$tmp/.skip"
	else
		ktap_print_header
		ktap_skip_all "$1"
	fi
	exit "$KSFT_SKIP"
}

# needs FILE WHAT
needs() {
	[ -e "$1" ] || skip "needs $2"
}

needs_programs() {
	for program; do
		command -v "$program" >/dev/null || skip "needs the program $program"
	done
}

# outside PROGRAM ARGUMENT...: the one in PATH, where busybox's shell would run its own.
outside() {
	local program

	program=$(IFS=:; for directory in $PATH; do
		[ ! -x "$directory/$1" ] || { echo "$directory/$1" && break; }
	done)
	shift
	"$program" "$@"
}

# The machine

# begin: makes $tmp, an empty tmpfs, the working directory. At the exit, everything is undone.
begin() {
	[ "$(id -u)" -eq 0 ] || skip "needs root"
	needs "$MODULES/kws.ko" "its modules, which were not built"
	[ ! -e /sys/module/kws ] || skip "kws is loaded or built in, and the tests load their own"
	grep -q ' /sys/kernel/debug debugfs ' /proc/mounts || skip "needs debugfs"
	# insmod loads no dependencies. Any of these may be built in, or absent.
	modprobe -qa crc32 sha1 sha256 xxhash zstd_compress fuse loop 2>/dev/null

	warnings=$(count_warnings)
	tmp=$(mktemp -d) && mount -t tmpfs kws "$tmp" && cd "$tmp" || exit "$KSFT_FAIL"
	: >.undo
	trap 'end $?' EXIT
	trap 'exit "$KSFT_FAIL"' HUP INT TERM
	mark_log
}

end() {
	local status="$1" loaded

	cd /
	tac "$tmp/.undo" >"$tmp/.undo-in-order"
	# shellcheck disable=SC1091
	. "$tmp/.undo-in-order"
	# The latest comes first.
	loaded=$(sed -n 's/^\(kws[^ ]*\) .*/\1/p' /proc/modules)
	for module in $loaded; do
		rmmod "$module" || status=$KSFT_FAIL
	done
	umount -l "$tmp" && rmdir "$tmp"
	if [ -n "$warnings" ] && [ "$(count_warnings)" != "$warnings" ]; then
		ktap_print_msg "the kernel has logged a warning"
		status=$KSFT_FAIL
	fi
	exit "$status"
}

# undo COMMAND: for the exit. The latest runs first.
undo() {
	echo "$1 || status=$KSFT_FAIL" >>"$tmp/.undo"
}

# set_for_now FILE VALUE
set_for_now() {
	undo "echo $(cat "$1") >$1"
	echo "$2" >"$1"
}

# load MODULE [PARAMETER]...
load() {
	local module="$1"

	shift
	insmod "$MODULES/$module.ko" "$@" || exit "$KSFT_FAIL"
}

load_ops() {
	load kws_ops
	if new_log | grep 'is left out' >"$tmp/.absent"; then
		skip "$(sed 's/.*kws: //; q' "$tmp/.absent")"
	fi
}

# use_cpus COUNT: the first so many are online, and no others.
use_cpus() {
	local cpus=/sys/devices/system/cpu online

	read -r online <$cpus/online
	[ "$online" != "0-$(($1 - 1))" ] || [ -e "$cpus/cpu$1/online" ] || return 0
	needs "$cpus/cpu$(($1 - 1))/online" "$1 CPUs, and CPU hotplug"
	for file in "$cpus"/cpu[1-9]*/online; do
		online=${file#"$cpus/cpu"}
		set_for_now "$file" $((${online%/*} < $1)) || exit "$KSFT_FAIL"
	done
}

# A suspend only freezes and thaws the tasks.
use_freezer() {
	needs /sys/power/pm_test "CONFIG_SUSPEND and CONFIG_PM_DEBUG"
	undo "echo $(sed 's/.*\[\(.*\)\].*/\1/' /sys/power/pm_test) >/sys/power/pm_test"
	echo freezer >/sys/power/pm_test
}

# Where the kernel can, tests make any allocation fail, and that is no news.
use_failslab() {
	[ -d /sys/kernel/debug/failslab ] || return 0
	set_for_now /sys/kernel/debug/failslab/ignore-gfp-wait N
	set_for_now /sys/kernel/debug/failslab/verbose 0
}

# use_cgroup CONTROLLER...: $tmp/cgroup is a new child of $tmp/cgroups, the root.
use_cgroup() {
	local root="$tmp/cgroups"

	mkdir "$root"
	mount -t cgroup2 none "$root" || skip "needs cgroup2"
	for controller; do
		grep -qw "$controller" "$root/cgroup.subtree_control" && continue
		echo "+$controller" >"$root/cgroup.subtree_control" ||
			skip "needs cgroup2's $controller controller"
		undo "echo -$controller >$root/cgroup.subtree_control"
	done
	mkdir "$root/kws-test" && undo "rmdir $root/kws-test"
	ln -s cgroups/kws-test "$tmp/cgroup"
}

# The kernel's log

count_warnings() {
	cat /sys/kernel/warn_count 2>/dev/null
}

# The tests provoke warnings.
will_warn() {
	[ "$(cat /proc/sys/kernel/panic_on_warn)" -eq 0 ] || skip "needs panic_on_warn=0"
	warnings=''
}

mark_log() {
	echo '<6>kws-test: mark' >/dev/kmsg
}

# What was logged since the last mark.
new_log() {
	dmesg | awk '/kws-test: mark$/ { n = 0; next } { line[n++] = $0 }
		END { for (i = 0; i < n; i++) print line[i] }'
}

# These two tell whoever reads the log that a message must follow, or that some may.
expect_log() {
	echo "<4>kws-test: expect: $1" >/dev/kmsg
}

allow_log() {
	for text; do
		echo "<4>kws-test: allow: $text" >/dev/kmsg
	done
}
