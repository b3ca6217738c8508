#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's WireGuard, unedited, on the drop-in. All traffic stays between namespaces.

# shellcheck source=selftests/lib.sh
. ./lib.sh
# shellcheck source=selftests/wq_lib.sh
. ./wq_lib.sh

# The kernel patches its packet path for the first and the last socket of ping and of WireGuard, and
# QEMU 7.2 can leave a busy CPU with the patch's breakpoint. So one of each stays open.
hold_static_keys() {
	/ref/ip link set lo up
	/ref/ip link add keeper up type wireguard
	/ref/ping -q -i 3600 127.0.0.1 >/dev/null 2>&1 &
	pinger=$!
}

netns_sh_passes() {
	use converted wireguard
	hold_static_keys
	ln -s iptables-legacy /ref/iptables
	# It sleeps by reading its standard input, so that must stay open.
	mkfifo /tmp/silence
	foreign /kws/netns.sh <>/tmp/silence
	kill $pinger
	kws_ran '^wg-crypt-' 1000
	kws_ran '^wg-kex-' 10
}

run_tests netns_sh_passes
print_counts
rmmod wireguard kws_wq kws
