// SPDX-License-Identifier: GPL-2.0
/* A user program: prints the CRC-32C of each argument, from one batch. Link it with -lkws. */

#include <err.h>
#include <libkws.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct kws_result results[argc];
	struct kws_item items[argc];
	unsigned char crcs[argc][4];
	struct kws_op_query op;
	int device = kws_open();
	int status = device < 0 ? device : kws_find_op(device, "crc32c", &op);

	for (int i = 1; !status && i < argc; i++)
		kws_prep_memory(&items[i], op.id, argv[i], strlen(argv[i]), crcs[i], 4);
	status = status ?: kws_batch_run(device, items + 1, results + 1, argc - 1);

	for (int i = 1; !status && i < argc; i++) {
		status = results[i].status;
		if (!status)
			printf("%02x%02x%02x%02x\n", crcs[i][0], crcs[i][1], crcs[i][2], crcs[i][3]);
	}
	if (status)
		errx(1, "%s", strerror(-status));
	return 0;
}
