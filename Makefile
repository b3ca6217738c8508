# SPDX-License-Identifier: GPL-2.0
#
#   make [KDIR=<headers>]   the modules, kwsctl and libkws; by default for this kernel
#   make install            those and the headers, under DESTDIR and PREFIX; also uninstall
#   make deb                Debian packages, in build/deb/
#   make demo [DIR=<dir>]   boot a guest, race dm-crypt and workqueue, hash a directory
#   make try MODULE=<path>  what kws makes of a module; RUN=<script> times it, UNPIN=1
#   make run MODULE=<dir>   build a client of kws, and load it in a guest
#   make census             which of the kernel's own modules build with the drop-in
#   make test [ONLY=<name>] the tests, in guests; REPEAT=<n> boots each guest n times
#   make test-debug         the same under KASAN and lockdep, on a kernel that it builds first
#   make test-all           both on more kernels, and builds for many more
#   make kselftest KSRC=<kernel source>   the tests for another machine, in build/kselftest/
#   make torture [MINUTES=] random calls with a ledger, at 2, 4 and 8 CPUs together
#   make fuzz [MINUTES=]    random ioctls on the debug kernel
#   make coverage           which lines of kmod/ the tests reach
#   make bench [ONLY=]      kws beside the kernel's facilities, in guests; also CPUS= and BOOTS=
#   make bench-modules      the same for your own machine: see docs/performance.md
#   make theory             what the theory of work stealing claims, measured and plotted
#   make lint               the linters and type checkers
#   make reference          docs/reference.rst, from the headers
#   make performance        the tables and plots of docs/performance.md, from make bench's results
#   make mutate             break the code in many ways, and check that a test notices each
#
# The guests boot Debian's stock kernel, or KERNEL=<image> with KDIR=<its headers>.

HEADERS = $(or $(KDIR),/lib/modules/$(shell uname -r)/build)
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
TOOL_FLAGS := -Wall -Wextra -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iuapi -Itools/libkws

# Without libtracefs, kwsctl has everything but its trace command.
TRACEFS_LIBS := $(shell $(PKG_CONFIG) --libs libtracefs 2>/dev/null)
TOOL_FLAGS += $(if $(TRACEFS_LIBS),-DHAVE_LIBTRACEFS \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtracefs)))

KWSCTL_OBJECTS := $(patsubst %.c,%.o,$(wildcard tools/kwsctl/*.c))
BUILT_WITH = $(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS); $(LDFLAGS); $(AR) $(KWSCTL_OBJECTS) \
	$(TRACEFS_LIBS) $(shell $(PKG_CONFIG) --modversion libtracefs libtraceevent 2>/dev/null)

GUEST_TARGETS := demo test test-debug test-all torture fuzz coverage bench theory lint mutate deb \
	reference performance try run census

.PHONY: all modules bench-modules kselftest tools clean $(GUEST_TARGETS)

all: modules tools

include packaging/rebuild.mk

tools: kwsctl libkws.a libkws.so

modules:
	@test -f "$(HEADERS)/Makefile" || { \
		echo "No kernel headers in $(HEADERS): install them, or name them with KDIR=." >&2; \
		exit 1; }
	$(MAKE) -C "$(HEADERS)" M="$(CURDIR)" $(call kbuild-stamp,$(HEADERS)) modules

bench-modules: export KWS_EXTRA := bench/workloads/ bench/
bench-modules: modules

# What the kernel's own "make install" of its selftests gives, with kws as the only collection.
kselftest: INSTALL_PATH ?= build/kselftest
kselftest: SUITE = $(MAKE) -C selftests KSRC="$(abspath $(KSRC))" KDIR="$(abspath $(HEADERS))"
kselftest:
	$(if $(KSRC),,$(error Name the source of Linux 6.12 or later with KSRC=))
	+$(SUITE) install INSTALL_PATH="$(abspath $(INSTALL_PATH))/kws"
	+$(SUITE) -s --no-print-directory emit_tests COLLECTION=kws >"$(INSTALL_PATH)/kselftest-list.txt"
	cp -r $(addprefix "$(KSRC)"/tools/testing/selftests/,run_kselftest.sh kselftest) "$(INSTALL_PATH)"

tools/%.o: tools/%.c $(wildcard tools/*/*.h) uapi/linux/kws.h $(STAMP)
	$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) -fPIC -c -o $@ $<

libkws.a: tools/libkws/libkws.o
	$(AR) rcs $@ $^

libkws.so.1: tools/libkws/libkws.o tools/libkws/libkws.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$@,--version-script,$(word 2,$^) -o $@ $<

libkws.so: libkws.so.1
	ln -sf $< $@

kwsctl: $(KWSCTL_OBJECTS) libkws.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TRACEFS_LIBS)

include packaging/install.mk

# A path reaches the scripts as it was typed, dollar signs included.
unexport DIR MODULE RUN
try run: export KWS_TRY_MODULE := $(value MODULE)
try run: export KWS_TRY_RUN := $(value RUN)
demo: export KWS_DEMO_DIR := $(value DIR)

$(GUEST_TARGETS):
	@command -v python3 >/dev/null || { echo "Please install python3." >&2; exit 1; }
	@python3 -B -m scripts.main $@

clean:
	rm -rf build kwsctl libkws.* samples/kws_crc kmod/probed.h
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.o.d' -o -name modules.order \
		-o -name Module.symvers -o -name $(STAMP) \) -exec rm {} +
