// SPDX-License-Identifier: GPL-2.0
/* The tests of oracle.h, on the kernel's unbound queues. */

#define BUILD	kernel_unbound
#define KIND	WQ_UNBOUND
#define UNBOUND
#include "oracle.h"
