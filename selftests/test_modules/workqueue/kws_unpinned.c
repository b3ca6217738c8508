// SPDX-License-Identifier: GPL-2.0
/* The tests of oracle.h, on converted per-CPU queues. */

#define BUILD	kws_unpinned
#define KIND	KWS_WQ_PERCPU
#include "oracle.h"
