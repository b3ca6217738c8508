#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# In a guest: modules and programs that were installed under /installed, and clients built there.

# shellcheck source=selftests/lib.sh
. ./lib.sh

tmp=/tmp

# works ROOT PREFIX
works() {
	root=/installed/$1
	insmod "$(find "$root/lib/modules" -name kws.ko)"
	insmod "$(find "$root/lib/modules" -name kws_ops.ko)"
	insmod "$root/client/kws_hello.ko"
	[ "$(dmesg -c | grep -c 'kws_hello: task [0-7] ran')" -eq 8 ]
	[ "$("$root$2/bin/kwsctl" sum /init)" = "$(/ref/sha256sum /init)" ]
	library=$(find "$root$2/lib" -name libkws.so.1)
	[ "$(LD_LIBRARY_PATH=${library%/*} "$root/client/kws_crc" 123456789)" = e3069283 ]
	insmod "$(find "$root/lib/modules" -name kws_wq.ko)"
	insmod "$root/client/converted/kws_plain.ko"
	grep '^plain kws 1000 ' /sys/kernel/debug/kws_wq/queues
	rmmod kws_plain kws_wq kws_hello kws_ops kws
}

from_make_install() {
	works make /opt/kws
}

from_debian_packages() {
	works deb /usr
}

run_tests from_make_install from_debian_packages
