# SPDX-License-Identifier: GPL-2.0
# make install and make uninstall. Packages use the parts.

VERSION = $(shell sed -n '1s/^kws (\(.*\)).*/\1/p' debian/changelog)
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

RELEASE = $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	"$(HEADERS)/include/generated/utsrelease.h" 2>/dev/null), \
	$(error No kernel headers in $(HEADERS): install them, or name them with KDIR=))

# Each is MODE:FILE:TARGET, and a target's first word stands for a directory, which may hold blanks.
MODULE_FILES = 644:kws.ko:modules/kws.ko 644:kws_ops.ko:modules/kws_ops.ko \
	644:kws_wq.ko:modules/kws_wq.ko 644:Module.symvers:prefix/lib/kws/$(RELEASE)/Module.symvers
CLIENT_FILES = $(foreach file,$(wildcard kmod/include/kws/*.h), \
		644:$(file):prefix/include/kws-kernel/kws/$(notdir $(file))) \
	644:uapi/linux/kws.h:prefix/include/kws-kernel/linux/kws.h \
	644:packaging/client.mk:prefix/share/kws/client.mk \
	644:packaging/workqueue.mk:prefix/share/kws/workqueue.mk
TOOL_FILES = 755:kwsctl:prefix/bin/kwsctl 644:packaging/kwsctl.1:prefix/share/man/man1/kwsctl.1 \
	644:packaging/kwsctl.bash:prefix/share/bash-completion/completions/kwsctl \
	644:packaging/60-kws.rules:prefix/share/doc/kwsctl/examples/60-kws.rules \
	644:libkws.a:lib/libkws.a 644:libkws.so.1:lib/libkws.so.1 \
	644:libkws.pc:lib/pkgconfig/libkws.pc 644:tools/libkws/libkws.h:prefix/include/libkws.h \
	644:uapi/linux/kws.h:prefix/include/linux/kws.h

dir_prefix = $(DESTDIR)$(PREFIX)
dir_lib = $(DESTDIR)$(LIBDIR)
dir_modules = $(DESTDIR)/lib/modules/$(RELEASE)/updates

field = $(word $(1),$(subst :, ,$(2)))
top = $(firstword $(subst /, ,$(call field,3,$(1))))
target = $(call quote,$(dir_$(call top,$(1)))/$(patsubst $(call top,$(1))/%,%,$(call field,3,$(1))))

define newline


endef
put = $(foreach f,$(1),install -Dm$(call field,1,$(f)) $(call field,2,$(f)) $(call target,$(f))$(newline))

.PHONY: install install-modules install-client install-tools uninstall libkws.pc

install: install-modules install-client install-tools

install-modules: modules
	$(call put,$(MODULE_FILES))
	$(if $(DESTDIR),,depmod $(RELEASE))

install-client:
	$(call put,$(CLIENT_FILES))

install-tools: tools libkws.pc
	$(call put,$(TOOL_FILES))
	ln -sf libkws.so.1 $(call quote,$(dir_lib)/libkws.so)
	$(if $(DESTDIR),,-ldconfig)

libkws.pc:
	printf '%s\n' $(call quote,prefix=$(PREFIX)) $(call quote,libdir=$(LIBDIR)) '' \
		'Name: libkws' 'Description: Batches on /dev/kws' 'Version: $(VERSION)' \
		'Cflags: -I"$${prefix}/include"' 'Libs: -L"$${libdir}" -lkws' >$@

uninstall:
	$(foreach f,$(MODULE_FILES) $(CLIENT_FILES) $(TOOL_FILES),rm -f $(call target,$(f))$(newline))
	rm -f $(call quote,$(dir_lib)/libkws.so)
	for directory in include/kws-kernel share/kws share/doc/kwsctl lib/kws; do \
		directory=$(call quote,$(dir_prefix))/$$directory; \
		[ ! -d "$$directory" ] || find "$$directory" -type d -empty -delete; \
	done
	$(if $(DESTDIR),,depmod $(RELEASE))
