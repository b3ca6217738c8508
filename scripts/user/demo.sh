#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The guest's half of make demo. /demo has the files, their names and sha256sum's answer.

insmod kws.ko
insmod kws_ops.ko
modules_speed.sh 3 brief-dm-crypt

start=$(cut -d' ' -f1 /proc/uptime)
# On a terminal, kwsctl would draw its progress.
(cd /demo/files && xargs -0 kwsctl sum </demo/names >/tmp/sums 2>/tmp/errors) ||
	{ cat /tmp/errors; exit 1; }
seconds=$(awk -v start="$start" '{ print $1 - start }' /proc/uptime)
cmp /tmp/sums /demo/expected

echo
echo "kwsctl sum hashed $(wc -l </tmp/sums) files in $seconds s, and agrees with sha256sum:"
head -n 3 /tmp/sums | sed 's/^/  /'
echo
echo "What each CPU did for that (a job is up to 1 MiB of files):"
awk '$1 == "user" { printf "  CPU %d ran %d jobs, stole %d times and woke %d times\n",
	$2, $4, $5, $7 }' /sys/kernel/debug/kws/stats
echo
echo "The sample client, samples/kws_hello.c:"
insmod kws_hello.ko
dmesg | sed -n 's/.*kws_hello: task/  task/p'
rmmod kws_hello
