# SPDX-License-Identifier: GPL-2.0
# The last line of a module's Kbuild includes this file, to move the module's workqueues to kws.
# With KWS_WQ_UNPIN := 1 before it, per-CPU queues move too, and their CPU becomes a hint.

include $(dir $(lastword $(MAKEFILE_LIST)))client.mk

subdir-ccflags-y += -I$(kws-prefix)/include/kws-kernel -include kws/workqueue.h \
	$(if $(filter-out 0 n,$(KWS_WQ_UNPIN)),-DKWS_WQ_UNPIN)
