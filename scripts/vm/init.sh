#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A guest's first process: runs /script, and prints the success token if nothing went wrong.

/bin/busybox --install -s /bin
export PATH=/kws:/ref:/bin
mkdir -p /dev /proc /sys /tmp /kws
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t debugfs debug /sys/kernel/debug
[ ! -d /sys/kernel/tracing ] || mount -t tracefs trace /sys/kernel/tracing || true
mount -t tmpfs tmp /tmp
ln -s /proc/self/fd /dev/fd && ln -s fd/1 /dev/stdout
mkdir /dev/pts && mount -t devpts pts /dev/pts

for module in /modules/*.ko; do
	name=${module#*-}
	[ ! -e "$module" ] || [ -e "/sys/module/$(basename "$name" .ko | tr - _)/initstate" ] ||
		insmod "$module"
done
# A simulated suspend spins for this long.
delay=/sys/module/suspend/parameters/pm_test_delay
[ ! -e $delay ] || echo 1 >$delay

# The data race detector starts switched off. The kernel's own race for a file's times is no news.
if [ -e /sys/kernel/debug/kcsan ]; then
	for command in '!inode_needs_update_time' '!inode_update_timestamps' on; do
		echo "$command" >/sys/kernel/debug/kcsan
	done
fi

output=${KWS_OUTPUT:-/dev/ttyS1}
exec </dev/null >"$output" 2>&1
stty -F "$output" raw

no_leaks() {
	local file=/sys/kernel/debug/kmemleak

	[ -e $file ] && [ ! -e /tmp/lockdep-report-expected ] || return 0
	# kmemleak reports an object that is 5 seconds old, and unchanged since the scan before.
	echo scan >$file && sleep 5 && echo scan >$file && ! grep . $file
}

# Lockdep turns itself off after a report. A test that wants one says so with this file.
lockdep_alive() {
	[ ! -e /proc/lockdep_stats ] || [ -e /tmp/lockdep-report-expected ] ||
		grep -q 'debug_locks: *1' /proc/lockdep_stats || ! echo "lockdep is off"
}

echo "<4>kws-test: start" >/dev/kmsg
if cd /kws && sh -e /script && no_leaks && lockdep_alive; then
	cat /token
fi
# Changing the line's settings waits until its output has drained.
stty -F "$output" raw
# User-Mode Linux mistakes console_msg_format= for a console, so its log comes this way. It would
# start again at a reboot, which ends QEMU on any machine.
if grep -q "User Mode Linux" /proc/cpuinfo; then
	stty -F /dev/tty0 raw
	dmesg -r >/dev/tty0
	stty -F /dev/tty0 raw
	poweroff -f
fi
reboot -f
