#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# libkws.sh DIRECTORY: the library that was built there. It runs on the host, beside lib.sh.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

tree=$1
flags="-I$tree/uapi -I$tree/tools/libkws -Wall -Wextra -pedantic -Werror"
tmp=$(mktemp -d) || exit 1
trap 'rm -r "$tmp"' EXIT
cat >"$tmp/program" <<-EOF
	#include <errno.h>
	#include <libkws.h>
	int main(void) { struct kws_info info; return kws_get_info(-1, &info) != -EBADF; }
EOF

# links COMPILER FLAG...
links() {
	for library in libkws.a libkws.so; do
		# shellcheck disable=SC2086
		"$@" $flags "$tmp/program" -x none "$tree/$library" -o "$tmp/out"
		LD_LIBRARY_PATH=$tree "$tmp/out"
	done
}

c99_program_links() {
	links gcc -std=c99 -x c
}

cpp_program_links() {
	links g++ -std=c++11 -x c++
}

every_function_is_exported_with_a_version() {
	readelf -d "$tree/libkws.so" | grep 'soname: \[libkws.so.1\]'
	[ "$(nm -g --defined-only -j "$tree/libkws.a" | grep '^kws_' | sort)" = \
	  "$(nm -D --defined-only -j "$tree/libkws.so" | sed -n 's/@@LIBKWS_.*//p' | sort)" ]
}

run_tests c99_program_links cpp_program_links every_function_is_exported_with_a_version
