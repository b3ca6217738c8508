// SPDX-License-Identifier: GPL-2.0
/* Turning a name on the command line into a file that the module can read. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kwsctl.h"

/*
 * After a read or write has failed: waits, and returns true, if it is worth another try. Whoever
 * shares a pipe or a terminal with us may have made it non-blocking, and FUSE or a socket can
 * give EINTR when we are stopped and continued.
 */
static bool try_again(int fd, short events)
{
	struct stat st;

	if (errno != EAGAIN)
		return errno == EINTR;
	/* poll() calls these ready at all times, so their error is final. */
	if (fstat(fd, &st) || S_ISREG(st.st_mode) || S_ISBLK(st.st_mode))
		return false;
	return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, -1) >= 0 || errno == EINTR;
}

/* Like read(). */
ssize_t read_some(int fd, void *buffer, size_t len)
{
	ssize_t got;

	do {
		got = read(fd, buffer, len);
	} while (got < 0 && try_again(fd, POLLIN));
	return got;
}

/* Returns 0 or a negative errno. */
int write_all(int fd, const void *data, size_t len)
{
	for (const char *next = data; len;) {
		ssize_t put = write(fd, next, len);

		if (put < 0 && try_again(fd, POLLOUT))
			continue;
		if (put < 0)
			return -errno;
		next += put;
		len -= put;
	}
	return 0;
}

/* Copies the rest of @fd to a nameless file, and closes @fd. */
static int spool(int fd)
{
	const char *directory = getenv("TMPDIR");
	static char buffer[1 << 16];
	int copy = -1, err = 0;
	char *path = NULL;
	ssize_t got;

	directory = directory && *directory ? directory : "/tmp";
	if (asprintf(&path, "%s/kwsctl.XXXXXX", directory) >= 0)
		copy = mkostemp(path, O_CLOEXEC);
	if (copy < 0 || unlink(path))
		err = -errno;
	while (!err && (got = read_some(fd, buffer, sizeof(buffer))) > 0)
		err = write_all(copy, buffer, got);
	if (err)
		complain(-err, "cannot make a temporary copy in %s (see TMPDIR)", directory);
	else if (got < 0)
		err = -errno;
	if (err && copy >= 0)
		close(copy);
	free(path);
	close(fd);
	return err ?: copy;
}

static int open_path(const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);

	return fd < 0 ? -errno : fd;
}

/* Opens @path, or standard input for "-". The source starts at *@offset. */
int source_open(const char *path, uint64_t *offset)
{
	int fd = open_path(path);
	struct stat st;

	*offset = 0;
	if (fd < 0 || fstat(fd, &st) || S_ISDIR(st.st_mode))
		return fd;
	if (!S_ISREG(st.st_mode) && !S_ISBLK(st.st_mode))
		return spool(fd);
	if (!strcmp(path, "-")) {
		/* It is read from where it stands, and used up; the module does neither. */
		off_t start = lseek(fd, 0, SEEK_CUR);

		if (start < 0 || (S_ISREG(st.st_mode) && !st.st_size) || lseek(fd, 0, SEEK_END) < 0)
			return spool(fd);
		*offset = start;
	}
	return fd;
}

/* For a source that turns out to be readable only by a process. The copy starts at 0. */
int source_spool(const char *path, uint64_t offset)
{
	int fd = open_path(path);

	if (fd < 0)
		return fd;
	lseek(fd, offset, SEEK_SET);
	return spool(fd);
}

/* For the progress bar; 0 if unknown. */
uint64_t source_size(const char *path)
{
	struct stat st;

	if (strcmp(path, "-") ? stat(path, &st) : fstat(STDIN_FILENO, &st))
		return 0;
	return S_ISREG(st.st_mode) ? st.st_size : 0;
}
