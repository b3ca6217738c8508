// SPDX-License-Identifier: GPL-2.0
/* A converted module that only keeps another's queue. */

#include "family.h"

struct family kws_test_family = { .lock = __MUTEX_INITIALIZER(kws_test_family.lock) };
EXPORT_SYMBOL_GPL(kws_test_family);

MODULE_DESCRIPTION("Keeps a queue for the tests of families of modules");
MODULE_LICENSE("GPL");
