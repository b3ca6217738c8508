# SPDX-License-Identifier: GPL-2.0
# The test modules are bound to one build of kws. So that is built with them, and copied here.

TOP := ../..
HEADERS := $(or $(KDIR),/lib/modules/$(shell uname -r)/build)
KUNIT := $(shell grep -qs '^CONFIG_KUNIT=' $(HEADERS)/.config && echo kunit/)

modules:
	$(MAKE) -C $(TOP) KWS_EXTRA="bench/workloads/ selftests/test_modules/ $(KUNIT)"
	$(MAKE) -C $(TOP)/samples KWS=..
	cp -p $(addprefix $(TOP)/,*.ko samples/*.ko bench/workloads/*.ko $(KUNIT:/=/*.ko)) .

clean:
	$(MAKE) -C $(TOP) clean

.PHONY: modules clean
