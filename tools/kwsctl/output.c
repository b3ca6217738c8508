// SPDX-License-Identifier: GPL-2.0
/*
 * An output file has no name until it is complete, so no way of dying leaves part of one. Where
 * the file system cannot do that it has a hidden name, which an exit or a signal removes.
 */

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "kwsctl.h"

static char hidden[PATH_MAX + 32];
static volatile sig_atomic_t named;

static void remove_hidden(void)
{
	if (named)
		unlink(hidden);
	named = false;
}

static void die_of(int number)
{
	remove_hidden();
	signal(number, SIG_DFL);
	raise(number);
}

static void guard(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ, 0 };
	static bool guarded;

	if (guarded)
		return;
	guarded = true;
	atexit(remove_hidden);
	for (const int *number = fatal; *number; number++)
		if (signal(*number, die_of) == SIG_IGN)
			signal(*number, SIG_IGN);
}

/* Returns an fd or a negative errno. */
int output_create(const char *path, unsigned int mode)
{
	char *copy = checked(strdup(path)), *directory = dirname(copy);
	int fd;

	guard();
	snprintf(hidden, sizeof(hidden), "%s/.kwsctl-%08x", directory,
		 (unsigned int)(kws_deadline_in(0) ^ getpid()));
	fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (fd < 0 && errno == EOPNOTSUPP) {
		named = true;
		fd = open(hidden, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
		named = fd >= 0;
	}
	fd = fd < 0 ? -errno : fd;
	free(copy);
	return fd;
}

void output_discard(int fd)
{
	close(fd);
	remove_hidden();
}

static bool give_name(int fd, const char *path, bool replace)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	if (!named && !replace)
		return !linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
	if (!named) {
		named = true;
		if (linkat(AT_FDCWD, self, AT_FDCWD, hidden, AT_SYMLINK_FOLLOW))
			return false;
	}
	if (!renameat2(AT_FDCWD, hidden, AT_FDCWD, path, replace ? 0 : RENAME_NOREPLACE))
		return true;
	/* NFS has no RENAME_NOREPLACE, and FAT no links. */
	return errno == EINVAL && !link(hidden, path);
}

/* Closes @fd. Returns 0 or a negative errno. */
int output_publish(int fd, const char *path, bool replace)
{
	int err = !fsync(fd) && give_name(fd, path, replace) ? 0 : -errno;

	output_discard(fd);
	return err;
}
