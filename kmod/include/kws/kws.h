/* SPDX-License-Identifier: GPL-2.0 */
/* The whole kernel API of kws. */
#ifndef KWS_KWS_H
#define KWS_KWS_H

#include <kws/delayed.h>
#include <kws/fork.h>
#include <kws/frame.h>
#include <kws/group.h>
#include <kws/loop.h>
#include <kws/op.h>
#include <kws/pool.h>
#include <kws/relay.h>
#include <kws/stream.h>
#include <kws/work.h>

#endif /* KWS_KWS_H */
