#!/bin/sh -e
# SPDX-License-Identifier: GPL-2.0
# Runs the KUnit suites, and prints their results as one KTAP document.

insmod kws.ko
insmod kws_kunit.ko seed="$SEED"
set -- /sys/kernel/debug/kunit/kws_*/results
printf 'KTAP version 1\n1..%d\n' $#
awk 'FNR == 1 { suite++ } FNR > 2 { sub(/^(not )?ok 1 /, (/^not/ ? "not ok " : "ok ") suite " "); print }' "$@"
rmmod kws_kunit kws
