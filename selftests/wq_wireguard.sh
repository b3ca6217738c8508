#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's WireGuard, unedited, on the drop-in. All traffic stays between namespaces.

# shellcheck source=selftests/lib.sh
. ./lib.sh
# shellcheck source=selftests/wq_lib.sh
. ./wq_lib.sh

netns_sh_passes() {
	use converted wireguard
	hold_static_keys
	ln -s iptables-legacy /ref/iptables
	# It sleeps by reading its standard input, so that must stay open.
	mkfifo /tmp/silence
	foreign /kws/netns.sh <>/tmp/silence
	release_static_keys
	kws_ran '^wg-crypt-' 1000
	kws_ran '^wg-kex-' 10
}

run_tests netns_sh_passes
print_counts
rmmod wireguard kws_wq kws
