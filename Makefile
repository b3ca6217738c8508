# SPDX-License-Identifier: GPL-2.0
#
#   make [KDIR=<headers>]   kws.ko, kws_ops.ko and kwsctl, by default for the running kernel
#   make demo [DIR=<dir>]   boot a guest, hash a directory in it, compare with workqueue
#   make test [ONLY=<name>] the tests, in guests
#   make test-all           the same on more kernels
#   make torture [MINUTES=] random calls with a ledger, at 2, 4 and 8 CPUs together
#   make bench              kws beside the kernel's facilities, in a guest
#   make theory             what the theory of work stealing claims, measured and plotted
#   make lint               the linters and type checkers
#   make mutate             break the code in many ways, and check that a test notices each
#
# The guests boot Debian's stock kernel, or KERNEL=<image> with KDIR=<its headers>.

HEADERS = $(or $(KDIR),/lib/modules/$(shell uname -r)/build)
CFLAGS ?= -O2 -g
TOOL_FLAGS := -Wall -Wextra -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iuapi -Itools/libkws

.PHONY: all modules clean demo test test-all torture bench theory lint mutate

all: modules kwsctl

modules:
	@test -f "$(HEADERS)/Makefile" || { \
		echo "No kernel headers in $(HEADERS): install them, or name them with KDIR=." >&2; \
		exit 1; }
	$(MAKE) -C "$(HEADERS)" M="$(CURDIR)" modules

kwsctl: $(wildcard tools/kwsctl/*.[ch] tools/libkws/*.[ch]) uapi/linux/kws.h
	$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)

# A directory's name reaches the runner as it was typed, dollar signs included.
unexport DIR
demo: export KWS_DEMO_DIR := $(value DIR)

demo test test-all torture bench theory lint mutate:
	@command -v python3 >/dev/null || { echo "Please install python3." >&2; exit 1; }
	@python3 -B selftests/vm/main.py $@

clean:
	rm -rf build kwsctl
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.o.d' -o -name modules.order \
		-o -name Module.symvers \) -exec rm {} +
