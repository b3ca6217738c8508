/* SPDX-License-Identifier: GPL-2.0 */
/* A function here that returns no error exits with a message if it fails. */
#ifndef KWSCTL_H
#define KWSCTL_H

#include <getopt.h>
#include <libkws.h>
#include <stdbool.h>
#include <stdio.h>

#define SHA256_SIZE	32

/* One command each; they return the exit status. */
int info_main(int argc, char **argv);
int ops_main(int argc, char **argv);
int sum_main(int argc, char **argv);
int verity_main(int argc, char **argv);
int compress_main(int argc, char **argv);
int run_main(int argc, char **argv);
int stats_main(int argc, char **argv);
int top_main(int argc, char **argv);
int trace_main(int argc, char **argv);

/* cli.c */
#define OPTION_JSON	0x100
/* What ends every command's options. */
#define COMMON_OPTIONS	{ "json", no_argument, NULL, OPTION_JSON }, \
			{ "help", no_argument, NULL, 'h' }, {}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
		const char *usage);
void only_common_options(int argc, char **argv, const char *usage);
uint64_t parse_number(const char *text, const char *what, uint64_t low, uint64_t high);
__attribute__((format(printf, 2, 3))) void complain(int err, const char *format, ...);
__attribute__((format(printf, 2, 3), noreturn)) void fail(int err, const char *format, ...);
char **or_standard_input(char **paths);
void *checked(void *allocation);

/* device.c */
struct operation {
	int device;
	struct kws_op_query query;
	uint64_t params[KWS_ITEM_PARAMS];
};

int open_device(void);
void find_operation(const char *name, struct operation *op);
void await_batch(int batch, struct kws_result *results, unsigned int count);

/* json.c: the output is one object, or one array of objects. */
extern bool json;
void json_begin_array(void);
void json_begin(void);
void json_text(const char *key, const char *text);
void json_octal_text(const char *key, const char *escaped);
void json_hex(const char *key, const void *bytes, size_t len);
void json_number(const char *key, uint64_t number);
void json_thousandths(const char *key, uint64_t number);
void json_begin_member(const char *key);
void json_end_member(void);
void json_end(void);
void json_finish(void);

/* workqueues.c: they print nothing unless converted code has a queue. */
void workqueues_print_counters(void);
void workqueues_remember(void);
void workqueues_print_rates(uint64_t ns);

/* text.c */
void print_hex(const void *bytes, size_t len);
bool name_needs_escapes(const char *path);
void print_name(const char *path, bool escape);
size_t character_length(const char *text);

/* progress.c: all but the first do nothing unless standard error is a terminal. */
bool progress_wanted(void);
void progress_expect(uint64_t bytes);
void progress_add(uint64_t bytes);
void progress_draw(uint64_t pending);
void progress_clear(void);

/* source.c: the first two return an fd or a negative errno. */
int source_open(const char *path, uint64_t *offset);
int source_spool(const char *path, uint64_t offset);
uint64_t source_size(const char *path);
ssize_t read_some(int fd, void *buffer, size_t len);
int write_all(int fd, const void *data, size_t len);

/* queue.c: runs files through an operation, many at a time, and reports them in order. */
struct outcome {
	const char *path;
	int err;			/* 0 or an errno */
	const void *result;
	size_t length;
	const void *note;		/* as given to queue_add() */
};

void queue_start(const struct operation *op, void (*report)(const struct outcome *outcome));
void queue_add(const char *path, int err, const void *note, size_t note_size);
void queue_finish(void);

/* files.c */
int run_files(const struct operation *op, char **paths, bool recursive, const char *json_key,
	      void (*print)(const struct outcome *outcome));

/* sum.c */
void print_sum_line(const struct outcome *outcome);

/* check.c */
struct check_options {
	bool quiet, status, ignore_missing, strict;
};

int check_lists(const struct operation *op, char **lists, const struct check_options *options);

/* sumline.c */
char *parse_sum_line(char *line, size_t len, unsigned char *digest);

/* output.c: one file at a time, which appears whole or not at all. */
int output_create(const char *path, unsigned int mode);
int output_publish(int fd, const char *path, bool replace);
void output_discard(int fd);

#endif /* KWSCTL_H */
