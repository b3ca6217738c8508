#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The kernel's lib/test_workqueue.c, converted and stock in turn. It runs once for each of the
# kernel's affinity scopes, which mean nothing to kws, and then fails to load on purpose.

insmod kws_wq.ko log_queues=1
for _ in 1 2 3 4 5; do
	for build in converted stock; do
		# User-Mode Linux hands its log over at the end, so it must not be cleared.
		seen=$(dmesg | wc -l)
		# Busybox's insmod tries again when a load fails, so the test runs twice.
		insmod $build/test_workqueue.ko 2>/dev/null || true
		dmesg | tail -n +$((seen + 1)) >/tmp/log
		[ $build = stock ] || grep -q 'kws_wq: destroyed: bench_wq kws [1-9]' /tmp/log
		sed -n 's/.*test_workqueue:  *\([a-z_]*\)  *\([0-9]*\) items.sec.*/\1 \2/p' /tmp/log |
			awk -v build=$build '{ printf "\ttest_workqueue: scope %s\t%s\t%d\t1000000000\n",
				$1, build, $2 }'
	done
done
