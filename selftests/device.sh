#!/bin/sh -e
# SPDX-License-Identifier: GPL-2.0
# device.sh PROGRAM [SECONDS]: runs one kselftest program for /dev/kws.

export FUZZ_SECONDS="${2:-}"
insmod kws.ko
insmod kws_ops.ko
insmod kws_test_ops.ko
# Its results are in its output. The modules must unload whatever they are.
"$1" || true
echo 0 >/sys/module/kws_test_ops/parameters/shut
rmmod kws_test_ops kws_ops kws
