/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWSCTL_H
#define KWSCTL_H

#include <libkws.h>

/* main.c; both exit with a message if they fail. */
int open_device(void);
void find_op(int device, const char *name, struct kws_op_query *op);

/* source.c */
int source_open(const char *path, struct kws_item *item);
int source_spool(int fd);

/* sum.c */
int sum_main(int argc, char **argv);

#endif /* KWSCTL_H */
