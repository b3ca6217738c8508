# SPDX-License-Identifier: GPL-2.0

TOP := ../..
CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE -I$(TOP)/uapi -I$(TOP)/tools/libkws
BUILT_WITH = $(CC) $(CFLAGS) $(shell pkg-config --modversion liburing libmd tbb)

all: batches peers

include $(TOP)/packaging/rebuild.mk

SHARED := $(wildcard *.h ../*.h ../workloads/*.h $(TOP)/tools/libkws/*.h) $(TOP)/uapi/linux/kws.h \
	$(STAMP)

batches: batches.c $(TOP)/tools/libkws/libkws.c $(SHARED)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -luring

peers: peers.c gomp.c tbb.c tbb_calls.cc ../workloads/called.c ../workloads/trees.c $(SHARED)
	$(CC) $(CFLAGS) -fopenmp -o $@ $(filter %.c %.cc,$^) -ltbb -lmd -lstdc++
