// SPDX-License-Identifier: GPL-2.0
/* Turning a name on the command line into a file that the module can read. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kwsctl.h"

static int copy_all(int from, int to)
{
	static char buffer[1 << 16];
	ssize_t got, put;

	while ((got = read(from, buffer, sizeof(buffer))) > 0) {
		for (char *next = buffer; got; next += put, got -= put) {
			put = write(to, next, got);
			if (put < 0)
				return -errno;
		}
	}
	return got < 0 ? -errno : 0;
}

/* Copies the rest of @fd to a nameless file, and closes @fd. Returns an fd or a negative errno. */
int source_spool(int fd)
{
	int spool, err;
	char *path;

	if (asprintf(&path, "%s/kwsctl.XXXXXX", getenv("TMPDIR") ?: "/tmp") < 0) {
		close(fd);
		return -ENOMEM;
	}
	spool = mkostemp(path, O_CLOEXEC);
	err = spool < 0 || unlink(path) ? -errno : copy_all(fd, spool);
	if (err && spool >= 0)
		close(spool);
	free(path);
	close(fd);
	return err ?: spool;
}

/* Makes @path, or standard input for "-", the source of @item. The caller closes item->fd. */
int source_open(const char *path, struct kws_item *item)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct stat st;

	if (fd < 0)
		return -errno;
	item->flags = KWS_ITEM_FILE;
	item->len = KWS_LEN_EOF;
	item->src = 0;
	/* Standard input is read from where it stands, and used up; the module does neither. */
	if (!strcmp(path, "-") || fstat(fd, &st) || !(S_ISREG(st.st_mode) || S_ISBLK(st.st_mode)))
		fd = source_spool(fd);
	item->fd = fd;
	return fd < 0 ? fd : 0;
}
