# SPDX-License-Identifier: GPL-2.0
# The deque's source includes these kernel headers. kernel.h stands in for all of them.

STUBS := $(addprefix stubs/linux/, atomic.h cache.h export.h log2.h rcupdate.h slab.h topology.h \
	timer.h types.h workqueue.h) stubs/probed.h
DEQUE := ../../kmod/sched/deque.c ../../kmod/sched/deque.h ../../kmod/include/kws/deque.h

explore: explore.c kernel.h $(DEQUE) $(STUBS)
	$(CC) -O2 -Wall -Werror -Istubs -I../../kmod/include -include kernel.h -o $@ $(filter %.c,$^)

$(STUBS):
	mkdir -p $(@D) && touch $@
