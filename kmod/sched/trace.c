// SPDX-License-Identifier: GPL-2.0
/* The one definition of the tracepoints. */

#include "sched.h"

/* First, since the kernel headers in it have tracepoints of their own. */
#include "../compat.h"

#define CREATE_TRACE_POINTS
#include "trace.h"
