// SPDX-License-Identifier: GPL-2.0
/* The tests of oracle.h, on the kernel's per-CPU queues. */

#define BUILD	kernel_percpu
#define KIND	KWS_WQ_PERCPU
#include "oracle.h"
