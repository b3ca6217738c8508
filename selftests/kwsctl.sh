#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kwsctl sum, held to GNU sha256sum.

# shellcheck source=selftests/lib.sh
. ./lib.sh

mkdir -p /tmp/sum && cd /tmp/sum || exit 1

# agrees STATUS ARGUMENT...
agrees() {
	local status=$1

	shift
	exits "$status" gnu-sha256sum "$@" >/tmp/expected 2>/dev/null
	exits "$status" kwsctl sum "$@" >/tmp/got 2>/tmp/errors
	cmp /tmp/expected /tmp/got
}

says_how_to_load_the_modules() {
	exits 1 kwsctl sum /init 2>/tmp/errors
	grep 'insmod kws.ko' /tmp/errors
	insmod /kws/kws.ko
	exits 1 kwsctl sum /init 2>/tmp/errors
	grep 'insmod kws_ops.ko' /tmp/errors
	insmod /kws/kws_ops.ko
}

sizes_around_every_boundary() {
	for size in 0 1 55 56 64 4096 65535 65536 65537 1048575 1048576 1048577 3000000; do
		head -c $size /dev/urandom >size-$size
	done
	agrees 0 size-*
}

odd_names() {
	mkdir odd && cd odd
	for name in 'a b' ' a ' 'a\b' 'a\nb' "$(printf 'a\nb')" "$(printf 'a\rb')" \
		"$(printf 'a\tb')" "$(printf '\377\344')" '%s%n' '*' '-x' '--help'; do
		echo "$name" >"./$name"
	done
	agrees 0 -- *
	[ "$(wc -l </tmp/got)" -eq 12 ]
}

unreadable_files_do_not_stop_the_rest() {
	agrees 1 /init missing /tmp '' /script
	grep 'missing: No such file' /tmp/errors
	grep '/tmp: Is a directory' /tmp/errors
	[ "$(wc -l </tmp/got)" -eq 2 ]
}

more_files_than_descriptors() {
	mkdir many && cd many
	for i in $(seq 600); do
		echo "$i" >"$i"
	done
	agrees 0 ./*
	ulimit -n 12
	kwsctl sum ./* | cmp - /tmp/expected
}

files_that_only_a_process_can_read() {
	agrees 0 /dev/null /proc/version /proc/ioports /proc/1/cmdline \
		/sys/devices/system/cpu/online
	[ "$(kwsctl sum </init)" = "$(gnu-sha256sum </init)" ]
	[ "$(seq 50000 | kwsctl sum - -)" = "$(seq 50000 | gnu-sha256sum - -)" ]
}

failed_output_is_an_error() {
	exits 1 kwsctl sum /init >/dev/full 2>/tmp/errors
	grep 'write error' /tmp/errors
}

usage() {
	kwsctl --help | grep sum
	kwsctl sum --help | grep FILE
	exits 1 kwsctl
	exits 1 kwsctl frobnicate
	exits 1 kwsctl sum --frobnicate
}

run_tests says_how_to_load_the_modules sizes_around_every_boundary odd_names \
	unreadable_files_do_not_stop_the_rest more_files_than_descriptors \
	files_that_only_a_process_can_read failed_output_is_an_error usage
rmmod kws_ops kws
