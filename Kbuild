# SPDX-License-Identifier: GPL-2.0

# Before 6.10, $(src) inside a kernel's tree is relative to its top.
kws-top := $(if $(filter /%,$(src))$(wildcard $(src)/kmod/include),$(src),$(srctree)/$(src))
subdir-ccflags-y := -I$(kws-top)/kmod/include -I$(kws-top)/uapi

# Outside a kernel's tree nobody has read Kconfig.
ifneq ($(KBUILD_EXTMOD),)
obj-m := kws.o kws_ops.o kws_wq.o
else
obj-$(CONFIG_KWS) += kws.o
obj-$(CONFIG_KWS_OPS) += kws_ops.o
obj-$(CONFIG_KWS_WQ) += kws_wq.o
obj-$(CONFIG_KWS_KUNIT_TEST) += kunit/
endif

kws-y := kmod/main.o
kws-y += $(addprefix kmod/sched/, block.o callback.o crew.o deque.o drain.o freeze.o inbox.o)
kws-y += $(addprefix kmod/sched/, manager.o place.o polite.o pool.o queue.o steal.o trace.o)
kws-y += $(addprefix kmod/sched/, wait.o watchdog.o worker.o)
kws-y += $(addprefix kmod/api/, delayed.o fork.o frame.o group.o here.o loop.o op.o)
kws-y += $(addprefix kmod/api/, pool.o relay.o stream.o work.o)
kws-y += $(addprefix kmod/dev/, batch.o batch_fd.o client.o device.o flow.o io.o lane.o)
kws-y += $(addprefix kmod/dev/, dispatch.o quota.o suspend.o)
kws-y += $(addprefix kmod/observe/, debugfs.o sysfs.o)

kws_ops-y := $(addprefix kmod/ops/, main.o crc32c.o sha256.o verity.o xxh64.o zstd.o)

kws_wq-y := $(addprefix kmod/wq/, main.o alloc.o bucket.o debugfs.o depend.o flush.o freeze.o)
kws_wq-y += $(addprefix kmod/wq/, rescue.o runner.o submit.o table.o tray.o wait.o withdraw.o)

# The guest runner names the test and benchmark modules that it wants.
obj-m += $(KWS_EXTRA)
