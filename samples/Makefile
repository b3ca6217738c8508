# SPDX-License-Identifier: GPL-2.0
# Clients that build out of tree: make KWS=<a built kws checkout> KDIR=<kernel headers>

ifdef KERNELRELEASE
obj-m := kws_hello.o kws_loop.o kws_frames.o kws_stream.o kws_lines.o kws_plain.o
ifneq ($(and $(CONFIG_BLK_DEV_DM),$(CONFIG_CRYPTO_SKCIPHER2)),)
obj-m += kws_crypt.o
kws_crypt-y := $(addprefix crypt/, cipher.o engines.o io.o target.o)
endif
ccflags-y := -I$(KWS)/kmod/include -I$(KWS)/uapi
ccflags-y += $(if $(wildcard $(srctree)/include/linux/hex.h),-DHAVE_LINUX_HEX_H)
# Kbuild does not notice when that file changes, and would keep the old versions of kws's symbols.
$(obj)/Module.symvers: $(KBUILD_EXTRA_SYMBOLS)
else
KWS ?= ..
KDIR ?= /lib/modules/$(shell uname -r)/build

all: modules kws_crc

include $(KWS)/packaging/rebuild.mk

COMPILE = $(CC) -O2 -Wall -I$(KWS)/uapi -I$(KWS)/tools/libkws $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
BUILT_WITH = $(COMPILE)

kws_crc: kws_crc.c $(KWS)/libkws.a $(STAMP)
	$(COMPILE) -o $@ $(filter %.c %.a,$^)

# Like the shell, wildcard expands a ~.
modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) KWS=$(abspath $(KWS)) $(call kbuild-stamp,$(wildcard $(KDIR))) \
		KBUILD_EXTRA_SYMBOLS=$(abspath $(KWS))/Module.symvers $@
	$(if $(filter clean,$@),rm -f kws_crc $(STAMP))
endif
