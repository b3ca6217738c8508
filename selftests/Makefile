# SPDX-License-Identifier: GPL-2.0
# The kselftests. KSRC is the source of Linux 6.12 or later, whose lib.mk and harnesses they use.
# KDIR has the headers of the kernel under test. CC32 is a compiler for 32-bit callers, if wanted.

# By default, kws is a directory such as drivers/kws in that source.
KSRC ?= ../../..
OUTPUT ?= $(CURDIR)

ifeq ($(wildcard $(KSRC)/tools/testing/selftests/kselftest/ktap_helpers.sh),)
$(error $(KSRC) is not the source of Linux 6.12 or later: name one with KSRC=)
endif

DEVICE_TESTS := $(basename $(notdir $(wildcard device/*_test.c)))
COMPAT_TESTS := $(if $(CC32),ioctl_test32 item_test32)

TEST_GEN_PROGS := explore_test
TEST_PROGS := kunit.sh contracts.sh torture.sh device.sh kwsctl.sh ops.sh observe.sh cpuset.sh
TEST_PROGS += reload.sh large.sh crypt.sh
TEST_PROGS += wq_btrfs.sh wq_crypt.sh wq_loop.sh wq_verity.sh wq_wireguard.sh split.sh
TEST_PROGS += wq_family.sh wq_nvme.sh wq_raid.sh wq_xfs.sh
TEST_PROGS_EXTENDED := lib.sh dm.sh wq_lib.sh
TEST_GEN_PROGS_EXTENDED := $(DEVICE_TESTS) $(COMPAT_TESTS) terminal find_in_memory
TEST_GEN_FILES := ktap_helpers.sh kwsctl kws_crc
TEST_GEN_MODS_DIR := test_modules
STAMP := $(OUTPUT)/.built-with
EXTRA_CLEAN := $(OUTPUT)/stubs $(STAMP)
# lib.mk's own rule for programs depends on these.
LOCAL_HDRS += $(STAMP)

CFLAGS += -O1 -Wall -D_FILE_OFFSET_BITS=64 -pthread -I../uapi -I../tools/libkws -isystem $(selfdir)

include $(KSRC)/tools/testing/selftests/lib.mk
include ../packaging/rebuild.mk

BUILT_WITH = $(CC) $(CC32) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS)

vpath %.c device

DEVICE_SHARED := $(wildcard device/*.h ../tools/libkws/*.[ch]) ../uapi/linux/kws.h $(STAMP)

$(addprefix $(OUTPUT)/,$(DEVICE_TESTS)): $(OUTPUT)/%: %.c $(DEVICE_SHARED)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)

$(addprefix $(OUTPUT)/,$(COMPAT_TESTS)): $(OUTPUT)/%32: %.c $(DEVICE_SHARED)
	$(CC32) $(CFLAGS) -static -o $@ $(filter %.c,$^)

# The deque's source includes these kernel headers. explore/kernel.h stands in for all of them.
STUBS := $(addprefix $(OUTPUT)/stubs/linux/, atomic.h cache.h export.h log2.h rcupdate.h slab.h \
	topology.h types.h)

$(OUTPUT)/explore_test: explore/explore_test.c explore/kernel.h $(STUBS) ../kmod/sched/deque.c \
		../kmod/sched/deque.h ../kmod/include/kws/deque.h $(STAMP)
	$(CC) -O2 -Wall $(USERCFLAGS) -I$(OUTPUT)/stubs -I../kmod/include -include explore/kernel.h \
		$(LDFLAGS) -o $@ $(filter %.c,$^)

$(STUBS):
	@mkdir -p $(@D) && touch $@

$(OUTPUT)/ktap_helpers.sh: $(selfdir)/kselftest/ktap_helpers.sh $(STAMP)
	cp $< $@

# The tests bring the programs that they test, which are built with the modules.
$(OUTPUT)/kwsctl: gen_mods_dir
	cp -p ../kwsctl $@

$(OUTPUT)/kws_crc: gen_mods_dir
	cp -p ../samples/kws_crc $@
