# SPDX-License-Identifier: GPL-2.0

TOP := ../..
CFLAGS := -O2 -Wall -Werror -D_GNU_SOURCE -I$(TOP)/uapi -I$(TOP)/tools/libkws
HEADERS := $(wildcard *.h ../*.h ../workloads/*.h)

all: batches peers

batches: batches.c $(TOP)/tools/libkws/libkws.c $(HEADERS)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -luring

peers: peers.c gomp.c tbb.c tbb_calls.cc ../workloads/called.c ../workloads/trees.c $(HEADERS)
	$(CC) $(CFLAGS) -fopenmp -o $@ $(filter-out %.h,$^) -ltbb -lmd -lstdc++
