// SPDX-License-Identifier: GPL-2.0
/* The one definition of the tracepoints. */

#include "sched.h"

#define CREATE_TRACE_POINTS
#include "trace.h"
