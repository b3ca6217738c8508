# SPDX-License-Identifier: GPL-2.0
# make HARNESS=<kernel source>/tools/testing/selftests

TESTS := $(basename $(wildcard *_test.c))
FLAGS := -O2 -Wall -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread \
	-I../../uapi -I../../tools/libkws -isystem $(HARNESS)

all: $(TESTS)

%_test: %_test.c helpers.h ../../tools/libkws/libkws.c ../../uapi/linux/kws.h
	$(CC) $(FLAGS) -o $@ $(filter %.c,$^)
