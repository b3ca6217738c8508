// SPDX-License-Identifier: GPL-2.0
/* The tests of oracle.h, on converted unbound queues. */

#define BUILD	kws_unbound
#define KIND	WQ_UNBOUND
#define UNBOUND
#include "oracle.h"
