#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's WireGuard, unedited, on the drop-in. All traffic stays between namespaces.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/wq_lib.sh
. "$here/wq_lib.sh"

begin_with converted/wireguard.ko bash wg iperf3 ncat iptables

netns_sh_passes() {
	use converted wireguard
	# It sleeps by reading its standard input, so that must stay open.
	mkfifo "$tmp/silence"
	foreign "$here/netns.sh" <>"$tmp/silence"
	kws_ran '^wg-crypt-' 1000
	kws_ran '^wg-kex-' 10
}

run_tests netns_sh_passes
