# SPDX-License-Identifier: GPL-2.0
# Clients that build out of tree: make KWS=<a built kws checkout> KDIR=<kernel headers>

ifdef KERNELRELEASE
obj-m := kws_hello.o kws_loop.o kws_frames.o kws_stream.o
ccflags-y := -I$(KWS)/kmod/include -I$(KWS)/uapi
else
KWS ?= ..
KDIR ?= /lib/modules/$(shell uname -r)/build

modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) KWS=$(abspath $(KWS)) \
		KBUILD_EXTRA_SYMBOLS=$(abspath $(KWS))/Module.symvers $@
endif
