# SPDX-License-Identifier: GPL-2.0
# make compares only dates. So it misses other flags, a library that has appeared, and a compiler or
# a kernel whose package gave its files old dates. This file makes a build notice those.

quote = '$(subst ','\'',$(1))'

# A program depends on this file, which changes with its compiler and with the text in BUILT_WITH.
STAMP ?= .built-with

$(STAMP): .always
	@new=$$(printf '%s\n' $(call quote,$(BUILT_WITH)); \
		$(CC) --version $(if $(CC32),&& $(CC32) --version)); \
	[ "$$new" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$new" >$@

.PHONY: .always
.always:

# $(call kbuild-stamp,HEADERS): an argument for Kbuild, which remakes an object when its flags change.
# It sums up that kernel, and both compilers that Kbuild may pick: ours, and the kernel's own.
kbuild-stamp = KCPPFLAGS=$(call quote,$(KCPPFLAGS))" -DKWS_BUILT_WITH=$$(cd $(call quote,$(1)) && { \
	cat .config Module.symvers include/generated/utsrelease.h; $(CC) --version; \
	$$(sed -n 's/^CONFIG_CC_VERSION_TEXT="\([^ ]*\).*/\1/p' .config) --version; \
	} 2>/dev/null | cksum | tr ' ' _)"
