#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# try.sh ROUNDS: the guest's half of make try. /try has both builds, and perhaps a script.

export DM_DISABLE_UDEV=1
ln -s /ref/* /bin 2>/dev/null || true

# sh -e would go on after a command that starts with a negation.
fail() {
	echo "$1"
	exit 1
}

load() {
	for module in "/try/$1"/*/*.ko; do
		insmod "$module" || fail "The $1 ${module##*/} does not load: $(dmesg | tail -n 1)"
	done
}

unload() {
	for module in $(find "/try/$1" -name '*.ko' | sort -r); do
		rmmod "$module" ||
			fail "The $1 ${module##*/} does not unload. The script must release what it uses."
	done
}

run() {
	(cd /tmp && BUILD=$1 sh -e /try/run) || fail "The script failed on the $1 build."
}

list_queues() {
	dmesg | sed -n 's/.*kws_wq: destroyed: /queue: /p'
	sed '1d; s/^/queue: /' /sys/kernel/debug/kws_wq/queues
}

insmod kws.ko
insmod kws_wq.ko log_queues=1
trap list_queues EXIT
load converted
[ ! -e /try/run ] || run converted
list_queues
trap - EXIT

if [ -e /try/run ]; then
	unload converted
	for _ in $(seq "$1"); do
		for build in stock converted; do
			load $build
			read -r start _ </proc/uptime
			(run $build) >/tmp/try.out 2>&1 || fail "$(cat /tmp/try.out)"
			read -r end _ </proc/uptime
			echo "time: $build $start $end"
			unload $build
		done
	done
fi
