# SPDX-License-Identifier: GPL-2.0
# A client module's Kbuild includes this file, to build against the installed kws.

kws-prefix := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)
# From make install, or from DKMS.
kws-dkms := var/lib/dkms/kws/kernel-$(KERNELRELEASE)-$(shell uname -m)/Module.symvers
kws-symvers := $(firstword $(wildcard $(kws-prefix)/lib/kws/$(KERNELRELEASE)/Module.symvers \
	$(kws-prefix)/../$(kws-dkms) /$(kws-dkms)))

ccflags-y += -I$(kws-prefix)/include/kws-kernel
KBUILD_EXTRA_SYMBOLS += $(or $(kws-symvers),$(warning kws is not installed for $(KERNELRELEASE)))

# Kbuild does not notice when that file changes, and would keep the old versions of kws's symbols.
ifdef KERNELRELEASE
$(obj)/Module.symvers: $(kws-symvers)
endif
