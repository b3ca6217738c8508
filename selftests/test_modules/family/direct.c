// SPDX-License-Identifier: GPL-2.0
/* An unconverted module that links to the maker of the queue. */

#define FAMILY	kws_test_maker_family()
#include "user.h"
