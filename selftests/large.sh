#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A file past 4 GiB, which takes an emulated CPU a minute or two.

# shellcheck source=selftests/lib.sh
. ./lib.sh

# From: (head -c 4294967301 /dev/zero; printf end) | sha256sum
digest=1786da8b943a47bba388c459f358b1e96d692374109cbd2da865d1207620f573

file_past_4_gib() {
	truncate -s 4294967301 /tmp/large
	printf end >>/tmp/large
	[ "$(kwsctl sum /tmp/large)" = "$digest  /tmp/large" ]
}

insmod kws.ko && insmod kws_ops.ko && run_tests file_past_4_gib && rmmod kws_ops kws
