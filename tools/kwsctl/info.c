// SPDX-License-Identifier: GPL-2.0
/* kwsctl info and kwsctl ops: what the module offers. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "kwsctl.h"

static int start(int argc, char **argv, const char *usage)
{
	only_common_options(argc, argv, usage);
	return open_device();
}

static void print_fact(const char *name, uint64_t value)
{
	if (json)
		json_number(name, value);
	else
		printf("%-13s%" PRIu64 "\n", name, value);
}

int info_main(int argc, char **argv)
{
	int device = start(argc, argv, "Usage: kwsctl info [OPTION]...\n"
			   "Show the module's ABI version, its CPUs for batches, and its limits.\n\n");
	struct kws_info info;
	int err = kws_get_info(device, &info);

	if (err)
		fail(-err, "cannot query /dev/kws");
	if (json)
		json_begin();
	print_fact("abi_version", info.abi_version);
	print_fact("features", info.features);
	print_fact("workers", info.workers);
	print_fact("max_items", info.max_items);
	print_fact("max_batches", info.max_batches);
	print_fact("max_length", info.max_length);
	if (json)
		json_end();
	return EXIT_SUCCESS;
}

static void print_op(const struct kws_op_query *op)
{
	if (json) {
		json_begin();
		json_number("id", op->id);
		json_text("name", op->name);
		json_number("result_size", op->result_size);
		json_number("params", op->nr_params);
		json_number("piece_size", op->piece_size);
		json_end();
		return;
	}
	printf("%-16s%5u", op->name, op->id);
	printf(op->result_size ? "%8u" : "  varies", op->result_size);
	printf("%8u  %s\n", op->nr_params, op->piece_size ? "yes" : "no");
}

int ops_main(int argc, char **argv)
{
	int device = start(argc, argv, "Usage: kwsctl ops [OPTION]...\n"
			   "List the operations: the bytes of a result, the number of parameters,\n"
			   "and whether one item splits over the CPUs.\n\n");
	struct kws_op_query op = {};
	int err;

	json_begin_array();
	if (!json)
		puts("NAME               ID  RESULT  PARAMS  SPLITS");
	while (!(err = kws_next_op(device, op.id + 1, &op)))
		print_op(&op);
	if (err != -ENOENT)
		fail(-err, "cannot list the operations");
	return EXIT_SUCCESS;
}
