// SPDX-License-Identifier: GPL-2.0
/* An unconverted module that links only to the library, which the maker links to as well. */

#define FAMILY	(&kws_test_family)
#include "user.h"
