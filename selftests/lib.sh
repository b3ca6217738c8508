# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What the shell tests share. They run beside the kernel's own ktap_helpers.sh.

# shellcheck disable=SC1091
. ./ktap_helpers.sh

# run_tests FUNCTION...: each is a test, which fails at its first failing command.
run_tests() {
	local log

	log=$(mktemp)
	ktap_print_header
	ktap_set_plan $#
	for test; do
		(set -e; "$test") >"$log" 2>&1
		# In a condition, the subshell would ignore set -e.
		# shellcheck disable=SC2181
		if [ $? -eq 0 ]; then
			ktap_test_pass "$test"
		else
			sed 's/^/# /' "$log"
			ktap_test_fail "$test"
		fi
	done
	rm "$log"
}

# exits STATUS COMMAND...
exits() {
	local wanted=$1 status=0

	shift
	"$@" || status=$?
	[ "$status" -eq "$wanted" ] || ! echo "$* exited with $status, not $wanted" >&2
}

expect_log() {
	echo "<4>kws-test: expect: $1" >/dev/kmsg
}
