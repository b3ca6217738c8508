// SPDX-License-Identifier: GPL-2.0
/* Reaching the module, with messages that say what to do when that fails. */

#include <errno.h>
#include <unistd.h>

#include "kwsctl.h"

#define POLL_NS	100000000

int open_device(void)
{
	int device = kws_open();

	if (device == -ENOENT || device == -ENODEV || device == -ENXIO)
		fail(0, "/dev/kws is missing; load the modules, as root: %s",
		     "insmod kws.ko && insmod kws_ops.ko");
	if (device == -EACCES)
		fail(0, "cannot open /dev/kws: Permission denied; by default only root may");
	if (device < 0)
		fail(-device, "cannot open /dev/kws");
	return device;
}

void find_operation(const char *name, struct operation *op)
{
	int err;

	op->device = open_device();
	err = kws_find_op(op->device, name, &op->query);
	if (err == -ENOENT)
		fail(0, "no operation '%s'; kwsctl ops lists them, and %s loads the stock ones %s",
		     name, "insmod kws_ops.ko", "(dmesg names those that this kernel cannot run)");
	if (err)
		fail(-err, "cannot look up the operation '%s'", name);
}

/* Shows the progress meanwhile, and closes the batch. @batch may be a failed submit's result. */
void await_batch(int batch, struct kws_result *results, unsigned int count)
{
	struct kws_progress progress;
	int err = batch < 0 ? batch : -ETIMEDOUT;

	while (err == -ETIMEDOUT) {
		err = kws_batch_wait_until(batch, progress_wanted() ? kws_deadline_in(POLL_NS) :
								      KWS_NO_DEADLINE,
					   &progress, results, count);
		progress_draw(progress.bytes);
	}
	if (err)
		fail(-err, "cannot run a batch");
	progress_add(progress.bytes);
	close(batch);
}
