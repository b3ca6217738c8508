#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# large.sh [TEST]...: inputs that take an emulated CPU up to a minute or two each.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

begin
load kws
load_ops

# In far less memory than the file's size.
file_past_4_gib() {
	# From: (head -c 4294967301 /dev/zero; printf end) | sha256sum, and rhash --crc32c -
	digest=1786da8b943a47bba388c459f358b1e96d692374109cbd2da865d1207620f573

	truncate -s 4294967301 large
	printf end >>large
	# shellcheck disable=SC3045
	ulimit -v 16384
	[ "$(kwsctl sum large)" = "$digest  large" ]
	[ "$(kwsctl run crc32c large)" = "2c780e33  large" ]
}

verity_tree_of_three_levels() {
	needs_programs fsverity
	cp "$here/lib.sh" "$tmp/tree"
	for size in 67108863 67108864 67108865; do
		truncate -s $((size - 3)) "$tmp/tree"
		printf end >>"$tmp/tree"
		[ "$(kwsctl verity "$tmp/tree")" = "$(fsverity digest "$tmp/tree")" ]
	done
}

# From: truncate -s SIZE FILE; fsverity digest --compact FILE
verity_tree_of_four_levels() {
	truncate -s 8589934592 "$tmp/zeroes"
	kwsctl verity "$tmp/zeroes" |
		grep 00dd23905fe4ddc4dc5b9a5c0d86139377c38361e64f8312da6ef8f461d1b0c5
	truncate -s 8589934593 "$tmp/zeroes"
	kwsctl verity "$tmp/zeroes" |
		grep c9edc0b71ef6a67bebfcb5cbceb13f04da52ea3308cf272cff705cd05161020a
}

hundred_thousand_files() {
	mkdir "$tmp/many" && cd "$tmp/many"
	seq 100000 | awk '{ print >$1; close($1) }'
	# shellcheck disable=SC3045
	ulimit -n 1024
	kwsctl sum -r . >"$tmp/sums"
	[ "$(wc -l <"$tmp/sums")" -eq 100000 ]
	outside sha256sum -c --quiet --strict "$tmp/sums"
}

[ $# -gt 0 ] || set -- file_past_4_gib verity_tree_of_three_levels verity_tree_of_four_levels \
	hundred_thousand_files
run_tests "$@"
