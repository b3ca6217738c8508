#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The guest's half of make run. /try has the modules, and perhaps a script.

show_log() {
	dmesg | sed 's/^\[[^]]*\] //'
}

insmod kws.ko
insmod kws_ops.ko
dmesg -c >/dev/null
trap show_log EXIT
for module in /try/client/*/*.ko; do
	insmod "$module"
done
[ ! -e /try/run ] || (cd /tmp && sh -e /try/run)
