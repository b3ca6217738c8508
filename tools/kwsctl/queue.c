// SPDX-License-Identifier: GPL-2.0
/*
 * A ring of batches. A file is open only until its batch is submitted, and later batches keep the
 * workers busy while the oldest waits for one long file.
 */

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "kwsctl.h"

#define MAX_FILES	64
#define MAX_BATCHES	16
/* The first guess at a result whose size varies. */
#define FIRST_ROOM	(1 << 16)

struct job {
	char *path;
	void *note;
	int err;
	void *result;
	size_t room;
};

static struct batch {
	int fd;
	unsigned int count;
	struct job jobs[MAX_FILES];
	struct kws_item items[MAX_FILES];
} ring[MAX_BATCHES];

static const struct operation *op;
static void (*report)(const struct outcome *outcome);
static unsigned int files_per_batch, nr_batches;
/* How many batches have been retired, and submitted. The next one is being filled. */
static unsigned long retired, submitted;

void queue_start(const struct operation *operation, void (*callback)(const struct outcome *outcome))
{
	/* Most fds stay free, for directories, lists, copies and whatever was inherited. */
	unsigned long fds = MAX(sysconf(_SC_OPEN_MAX) / 6, 1);

	op = operation;
	report = callback;
	files_per_batch = MIN(fds, MAX_FILES);
	nr_batches = MIN(fds, MAX_BATCHES);
	/* Results of any size are held one at a time. */
	if (!op->query.result_size)
		files_per_batch = nr_batches = 1;
}

static void job_free_result(struct job *job)
{
	if (op->query.result_size)
		free(job->result);
	else if (job->result)
		munmap(job->result, job->room);
	job->result = NULL;
}

/* Returns false if there is no memory. Pages that no result reaches cost nothing. */
static bool job_make_room(struct job *job, struct kws_item *item, uint64_t room)
{
	job_free_result(job);
	job->room = room;
	if (op->query.result_size)
		job->result = malloc(room);
	else if (job->room == room)
		job->result = mmap(NULL, room, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (job->result == MAP_FAILED)
		job->result = NULL;
	item->dst = (uintptr_t)job->result;
	item->dst_len = room;
	return job->result;
}

static void rerun(struct kws_item *item, struct kws_result *result)
{
	await_batch(kws_batch_submit(op->device, item, 1), result, 1);
}

/* Mends what a second attempt can: a file that needs a copy, and too little room. */
static int job_retry(struct job *job, struct kws_item *item, struct kws_result *result)
{
	if (result->status == -EOPNOTSUPP) {
		if (item->fd >= 0)
			close(item->fd);
		item->fd = source_spool(job->path, item->src);
		item->src = 0;
		if (item->fd < 0)
			return -item->fd;
		rerun(item, result);
	}
	while (result->status == -ENOSPC && !op->query.result_size) {
		if (!job_make_room(job, item, 4ULL * job->room))
			return ENOMEM;
		rerun(item, result);
	}
	return -result->status;
}

static void retire(void)
{
	struct batch *batch = &ring[retired++ % nr_batches];
	struct kws_result results[MAX_FILES];

	await_batch(batch->fd, results, batch->count);
	for (unsigned int i = 0; i < batch->count; i++) {
		struct job *job = &batch->jobs[i];
		int err = job->err ?: job_retry(job, &batch->items[i], &results[i]);

		if (batch->items[i].fd >= 0)
			close(batch->items[i].fd);
		progress_clear();
		report(&(struct outcome){ job->path, err, job->result, results[i].length,
					  job->note });
		job_free_result(job);
		free(job->path);
		free(job->note);
	}
	batch->count = 0;
}

static void submit(void)
{
	struct batch *batch = &ring[submitted++ % nr_batches];

	batch->fd = kws_batch_submit(op->device, batch->items, batch->count);
	/* A result of unknown size may take another run, and a pipe cannot be opened again. */
	for (unsigned int i = 0; op->query.result_size && i < batch->count; i++) {
		if (batch->items[i].fd >= 0)
			close(batch->items[i].fd);
		batch->items[i].fd = -1;
	}
	if (submitted - retired == nr_batches)
		retire();
}

/* With @err, an errno, the file is only reported in its turn. The note is copied. */
void queue_add(const char *path, int err, const void *note, size_t note_size)
{
	struct batch *batch = &ring[submitted % nr_batches];
	struct kws_item *item = &batch->items[batch->count];
	struct job *job = &batch->jobs[batch->count++];
	uint64_t offset = 0;
	int fd = err ? -err : source_open(path, &offset);

	*job = (struct job){ .path = checked(strdup(path)), .err = fd < 0 ? -fd : 0 };
	if (note)
		job->note = memcpy(checked(malloc(note_size)), note, note_size);
	kws_prep_file(item, op->query.id, fd, offset, KWS_LEN_EOF, NULL, 0);
	memcpy(item->params, op->params, sizeof(item->params));
	if (!job_make_room(job, item, op->query.result_size ?: FIRST_ROOM + 2 * source_size(path)))
		job->err = ENOMEM;
	if (batch->count == files_per_batch)
		submit();
}

/* Reports all that has been added. More may be added afterwards. */
void queue_finish(void)
{
	if (ring[submitted % nr_batches].count)
		submit();
	while (retired < submitted)
		retire();
}
