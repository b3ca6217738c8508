# SPDX-License-Identifier: GPL-2.0

ifneq ($(filter 2 3 4 5,$(VERSION))$(filter 6.0,$(VERSION).$(PATCHLEVEL)),)
$(error kws needs Linux 6.1 or later, and this is $(KERNELRELEASE))
endif

# Before 6.10, $(src) inside a kernel's tree is relative to its top.
kws-top := $(if $(filter /%,$(src))$(wildcard $(src)/kmod/include),$(src),$(srctree)/$(src))
subdir-ccflags-y := -I$(kws-top)/kmod/include -I$(kws-top)/uapi -I$(obj)/kmod

# Outside a kernel's tree nobody has read Kconfig. KWS_EXTRA names tests and benchmarks to build.
ifneq ($(KBUILD_EXTMOD),)
kws-subdirs := $(KWS_EXTRA)
obj-m := kws.o kws_ops.o kws_wq.o $(kws-subdirs)
else
kws-subdirs := kunit/ bench/workloads/ selftests/test_modules/
obj-$(CONFIG_KWS) += kws.o
obj-$(CONFIG_KWS_OPS) += kws_ops.o
obj-$(CONFIG_KWS_WQ) += kws_wq.o
obj-$(CONFIG_KWS_KUNIT_TEST) += $(kws-subdirs)
endif

kws-y := kmod/main.o
kws-y += $(addprefix kmod/sched/, block.o callback.o crew.o deque.o drain.o freeze.o inbox.o)
kws-y += $(addprefix kmod/sched/, manager.o place.o polite.o pool.o queue.o route.o settings.o)
kws-y += $(addprefix kmod/sched/, steal.o trace.o wait.o watchdog.o worker.o)
kws-y += $(addprefix kmod/api/, delayed.o fork.o frame.o group.o here.o loop.o op.o)
kws-y += $(addprefix kmod/api/, internal.o pool.o relay.o stream.o work.o)
kws-y += $(addprefix kmod/dev/, batch.o batch_fd.o client.o device.o flow.o io.o lane.o)
kws-y += $(addprefix kmod/dev/, dispatch.o quota.o suspend.o)
kws-y += $(addprefix kmod/observe/, debugfs.o sysfs.o)

kws_wq-y := $(addprefix kmod/wq/, main.o alloc.o awake.o bucket.o class.o debugfs.o depend.o)
kws_wq-y += $(addprefix kmod/wq/, flush.o freeze.o gate.o keeper.o move.o overflow.o)
kws_wq-y += $(addprefix kmod/wq/, owner.o post.o queue.o runner.o server.o submit.o table.o)
kws_wq-y += $(addprefix kmod/wq/, wait.o withdraw.o)
kws_wq-$(CONFIG_MODULES) += kmod/wq/family.o

# Each operation with the option that it needs, as in kmod/ops/main.c.
kws-ops := sha256.CRYPTO_SHA256 verity.CRYPTO_SHA256 crc32c.CRC32 xxh64.XXHASH zstd.ZSTD_COMPRESS
kws-op-option = CONFIG_$(patsubst .%,%,$(suffix $(1)))
kws-ops-absent := $(foreach op,$(kws-ops),$(if $($(call kws-op-option,$(op))),,$(op)))
kws_ops-y := $(patsubst %,kmod/ops/%.o,main $(basename $(filter-out $(kws-ops-absent),$(kws-ops))))

PHONY += kws-report
$(obj)/kmod/ops/main.o: | kws-report
kws-report:
	@$(foreach op,$(kws-ops-absent),echo "kws: the operation $(basename $(op)) is left out:" \
		"the kernel lacks $(call kws-op-option,$(op))" >&2;) :

# See kmod/probes.c. Its object is never linked, but is remade whenever a header or a flag changes.
# Only a compiler that ends by itself, with a complaint about that file, has said no.
quiet_cmd_kws_probe = PROBE   $@
      cmd_kws_probe = source=$(kws-top)/kmod/probes.c; \
	for name in $$(sed -n 's/^.ifdef PROBE_//p' $$source); do \
		status=0; \
		said=$$(LC_ALL=C $(CC) $(filter-out -Wp%,$(c_flags)) -w -fsyntax-only \
			-DPROBE_$$name $$source 2>&1) || status=$$?; \
		case $$status,$$said in \
		0,*) have=1 ;; \
		*"internal compiler error"* | *"signal terminated"* | *"out of memory"*) have= ;; \
		1,*probes.c:[0-9]*) have=0 ;; \
		*) have= ;; \
		esac; \
		if [ -z "$$have" ]; then \
			printf '%s\n' "$$said" "kws: the compiler failed in the probe for $$name" >&2; \
			exit 1; \
		fi; \
		echo "$(pound)define KWS_HAVE_$$name $$have"; \
	done >$@

targets += kmod/probes.o kmod/probed.h
$(obj)/kmod/probed.h: $(obj)/kmod/probes.o
	$(call cmd,kws_probe)

$(addprefix $(obj)/,$(kws-y) $(kws_ops-y) $(kws_wq-y) $(kws-subdirs:/=)): | $(obj)/kmod/probed.h
