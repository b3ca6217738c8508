#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# kwsctl sum, held to GNU sha256sum, and what all commands share.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

begin
needs_programs sha256sum jq
use_cpus 2
sample=$tmp/sample
cp "$here/lib.sh" "$sample" && mkdir sum && cd sum || exit 1

sha256sum() {
	outside sha256sum "$@"
}

# agrees STATUS ARGUMENT...
agrees() {
	local status=$1

	shift
	exits "$status" sha256sum "$@" >"$tmp/expected" 2>/dev/null
	exits "$status" kwsctl sum "$@" >"$tmp/got" 2>"$tmp/errors"
	cmp "$tmp/expected" "$tmp/got"
}

says_how_to_load_the_modules() {
	exits 1 kwsctl sum "$sample" 2>"$tmp/errors"
	grep 'insmod kws.ko' "$tmp/errors"
	load kws
	exits 1 kwsctl sum "$sample" 2>"$tmp/errors"
	grep 'insmod kws_ops.ko' "$tmp/errors"
	load_ops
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
	[ "$(wc -l <"$tmp/got")" -eq 12 ]
	for flags in --tag -z -b '--tag -z' '-b -t'; do
		# shellcheck disable=SC2086
		agrees 0 $flags -- *
	done
	for flags in -t -b --tag; do
		sha256sum $flags -- * >"$tmp/list"
		kwsctl sum -c "$tmp/list" >"$tmp/got"
		# A verdict escapes a name as the list does. Debian 12's sha256sum escapes fewer.
		sha256sum -- * | sed 's/[0-9a-f]\{64\}  //; s/$/: OK/' | cmp - "$tmp/got"
	done
}

json_keeps_names_as_text() {
	cd odd
	: >'"é€😀'
	exits 1 kwsctl sum --json -- * missing >"$tmp/json"
	[ "$(jq length "$tmp/json")" -eq 14 ]
	jq -j '.[] | select(.digest and (.file_hex | not)) | "\(.digest)  \(.file)\u0000"' \
		"$tmp/json" >"$tmp/got"
	rm "$(printf '\377\344')"
	sha256sum -z -- * | cmp - "$tmp/got"
	json_holds 'any(.file_hex == "ffe4") and .[13].error == "No such file or directory"' "$tmp/json"
	kwsctl sum -c --json <<-EOF | json_holds '. == [{"file": "../../sample", "status": "OK"}]'
		$(kwsctl sum ../../sample)
	EOF
	kwsctl info --json | json_holds '.abi_version == 1 and .max_items == 65536'
	kwsctl ops --json | json_holds 'map(.name) | contains(["nop", "verity", "zstd"])'
	mkdir none && [ "$(kwsctl sum -r --json none)" = '[]' ]
}

every_form_of_list() {
	printf abc >abc
	d=$(sha256sum <abc | cut -c-64)
	upper=$(echo "$d" | tr a-f A-F)
	for line in "$d  abc" "$d  abc\r\n" "$upper *abc\n" "$d abc\n" "$d\tabc\n" " \t$d  abc\n" \
		"# note\n\n\r\n$d  abc\n" "\\\\$d  abc\n" "SHA256 (abc) = $d\r\n" \
		"SHA256(abc)= $upper\n" "junk\n$d  abc\n" "$d  abc\n$d abc\n"; do
		printf %b "$line" >list
		agrees 0 -c list
	done
	for line in '' "$d\n" "$d \n" "${d}0  abc\n" "${d%?}  abc\n" "${d%?}g  abc\n" \
		"\\\\$d  a\\\\bc\n" "MD5 (abc) = $d\n" "SHA256 (abc) = $d \n" "SHA256 abc = $d\n" \
		"$d  abc \n" "$d abc\n$d  abc\n" "\0357\0273\0277$d  abc\n" "$d  .\n"; do
		printf %b "$line" >list
		agrees 1 -c list
	done
}

list_without_line_feeds_is_named() {
	d=$(sha256sum <abc | cut -c-64)
	for lines in "$d  abc\r$d  abc\r" "SHA256 (abc) = $d\rSHA256 (abc) = $d" "# note\r$d  abc\r"; do
		printf %b "$lines" >list
		exits 1 sha256sum -c list
		exits 1 kwsctl sum -c list 2>"$tmp/errors"
		grep 'list: its lines end in a carriage return alone' "$tmp/errors"
	done
	printf '%s  gone\r\n' "$d" >list
	agrees 1 -c list
	exits 1 grep 'carriage return' "$tmp/errors"
}

verdicts_and_exit_codes() {
	sha256sum abc >good
	sed 's/^./0/' good >bad
	sed 's/abc$/gone/' good >lost
	cat good lost >partial
	(cat good && echo junk) >junky
	for flag in --quiet --status --warn --ignore-missing; do
		agrees 0 -c $flag good junky
		agrees 1 -c $flag good bad
		agrees 1 -c $flag lost
	done
	agrees 0 -c --ignore-missing partial
	agrees 1 -c partial missing good
	agrees 1 -c --strict junky
	grep 'junky: 2: improperly formatted' "$tmp/errors"
	kwsctl sum -c <good | grep -x 'abc: OK'
	for flags in '-c --tag' '-c -z' '-c -b' --quiet --status --ignore-missing '--tag -t'; do
		# shellcheck disable=SC2086
		agrees 1 $flags good
	done
}

directories() {
	mkdir -p tree/b/c tree/empty
	echo 1 >tree/a && echo 2 >tree/b/c/d && echo 3 >'tree/b/e f' && echo 4 >tree/.hidden
	ln -s .. tree/b/loop && mkfifo tree/fifo
	sha256sum tree/.hidden tree/a tree/b/c/d 'tree/b/e f' abc >"$tmp/expected"
	kwsctl sum -r tree abc | cmp - "$tmp/expected"
	kwsctl sum -r tree/ abc | cmp - "$tmp/expected"
}

progress_bar_and_ctrl_c() {
	truncate -s 1000G endless
	exits 130 terminal MB/s kwsctl sum endless >"$tmp/shown"
	grep '0% \[ *\] [0-9]* MB' "$tmp/shown"
	# The operation can leave at once, so the batch is gone.
	rmmod kws_ops && load kws_ops
	kwsctl sum endless 2>"$tmp/errors" &
	sleep 1 && kill $!
	exits 143 wait $!
	exits 1 grep MB/s "$tmp/errors"
}

unreadable_files_do_not_stop_the_rest() {
	agrees 1 "$sample" missing .. '' "$here/settings"
	grep 'missing: No such file' "$tmp/errors"
	grep '\.\.: Is a directory' "$tmp/errors"
	[ "$(wc -l <"$tmp/got")" -eq 2 ]
}

more_files_than_descriptors() {
	mkdir many && cd many
	for i in $(seq 600); do
		echo "$i" >"$i"
	done
	agrees 0 ./*
	printf '%s\n' ./* | xargs -P3 -n200 kwsctl sum | sort -k2 | cmp - "$tmp/expected"
	ulimit -n 12
	kwsctl sum ./* | cmp - "$tmp/expected"
}

files_that_only_a_process_can_read() {
	agrees 0 /dev/null /proc/version /proc/ioports /proc/1/cmdline \
		/sys/devices/system/cpu/online
	[ "$(kwsctl sum <"$sample")" = "$(sha256sum <"$sample")" ]
	[ "$(seq 50000 | kwsctl sum - -)" = "$(seq 50000 | sha256sum - -)" ]
	[ "$({ read -r _ && kwsctl sum - -; } <"$sample")" = \
	  "$({ read -r _ && sha256sum - -; } <"$sample")" ]
	echo | TMPDIR=/missing kwsctl sum 2>&1 | grep 'temporary copy in /missing'
}

failed_output_is_an_error() {
	exits 1 kwsctl sum "$sample" >/dev/full 2>"$tmp/errors"
	grep 'write error' "$tmp/errors"
}

usage() {
	kwsctl --help | grep sum
	for command in info ops sum verity compress run; do
		kwsctl $command --help | grep "^Usage: kwsctl $command"
		exits 1 kwsctl $command --frobnicate
	done
	exits 1 kwsctl
	exits 1 kwsctl frobnicate
}

run_tests says_how_to_load_the_modules sizes_around_every_boundary odd_names \
	json_keeps_names_as_text every_form_of_list list_without_line_feeds_is_named \
	verdicts_and_exit_codes directories \
	progress_bar_and_ctrl_c unreadable_files_do_not_stop_the_rest more_files_than_descriptors \
	files_that_only_a_process_can_read failed_output_is_an_error usage
