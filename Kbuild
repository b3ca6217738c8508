# SPDX-License-Identifier: GPL-2.0

subdir-ccflags-y := -I$(src)/kmod/include -I$(src)/uapi

obj-m := kws.o kws_ops.o

kws-y := kmod/main.o
kws-y += $(addprefix kmod/sched/, block.o deque.o drain.o freeze.o inbox.o place.o pool.o)
kws-y += $(addprefix kmod/sched/, queue.o spare.o steal.o wait.o wake.o watchdog.o worker.o)
kws-y += $(addprefix kmod/api/, delayed.o fork.o frame.o group.o loop.o op.o stream.o work.o)
kws-y += $(addprefix kmod/dev/, batch.o batch_fd.o client.o device.o flow.o io.o lane.o)
kws-y += $(addprefix kmod/dev/, quota.o share.o suspend.o)
kws-y += $(addprefix kmod/observe/, debugfs.o)

kws_ops-y := $(addprefix kmod/ops/, main.o crc32c.o sha256.o verity.o xxh64.o zstd.o)

# The guest runner names the test and benchmark modules that it wants.
obj-m += $(KWS_EXTRA)
