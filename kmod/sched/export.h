/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_EXPORT_H
#define KWS_SCHED_EXPORT_H

#include <linux/export.h>

/* EXPORT_SYMBOL_IF_KUNIT() is missing in 6.1, and its namespace changed syntax in 6.13. */
#if IS_ENABLED(CONFIG_KUNIT)
#define KWS_EXPORT_FOR_KUNIT(symbol) EXPORT_SYMBOL_GPL(symbol)
#else
#define KWS_EXPORT_FOR_KUNIT(...)
#endif

#endif /* KWS_SCHED_EXPORT_H */
