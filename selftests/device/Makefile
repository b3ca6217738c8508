# SPDX-License-Identifier: GPL-2.0
# make HARNESS=<kernel source>/tools/testing/selftests [CC32=<a compiler for 32-bit callers>]

TESTS := $(basename $(wildcard *_test.c)) $(if $(CC32),ioctl_test32 item_test32)
FLAGS := -O1 -Wall -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread \
	-I../../uapi -I../../tools/libkws -isystem $(HARNESS)
SHARED := $(wildcard *.h ../../tools/libkws/*.[ch]) ../../uapi/linux/kws.h

all: $(TESTS) terminal find_in_memory

%_test: %_test.c $(SHARED)
	$(CC) $(FLAGS) -o $@ $(filter %.c,$^)

%_test32: %_test.c $(SHARED)
	$(CC32) $(FLAGS) -static -o $@ $(filter %.c,$^)

terminal find_in_memory: %: %.c
	$(CC) $(FLAGS) -o $@ $<
