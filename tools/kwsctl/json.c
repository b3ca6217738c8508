// SPDX-License-Identifier: GPL-2.0
/* Writing JSON as the results come, an object to a line. */

#include <inttypes.h>
#include <stdlib.h>

#include "kwsctl.h"

bool json;
static bool in_array, first_object = true, first_member;

void json_begin_array(void)
{
	in_array = json;
}

void json_begin(void)
{
	fputs(!in_array ? "{" : first_object ? "[\n{" : ",\n{", stdout);
	first_object = false;
	first_member = true;
}

void json_end(void)
{
	fputs(in_array ? "}" : "}\n", stdout);
}

void json_finish(void)
{
	if (in_array)
		puts(first_object ? "[]" : "\n]");
	in_array = false;
	first_object = true;
}

static void json_key(const char *key, const char *suffix)
{
	printf("%s\"%s%s\": ", first_member ? "" : ", ", key, suffix);
	first_member = false;
}

/* A member that is an object, and is not empty. */
void json_begin_member(const char *key)
{
	json_key(key, "");
	putchar('{');
	first_member = true;
}

void json_end_member(void)
{
	putchar('}');
}

void json_thousandths(const char *key, uint64_t number)
{
	json_key(key, "");
	printf("%" PRIu64 ".%03" PRIu64, number / 1000, number % 1000);
}

static void json_hex_value(const void *bytes, size_t len)
{
	putchar('"');
	print_hex(bytes, len);
	putchar('"');
}

void json_hex(const char *key, const void *bytes, size_t len)
{
	json_key(key, "");
	json_hex_value(bytes, len);
}

void json_number(const char *key, uint64_t number)
{
	json_key(key, "");
	printf("%" PRIu64, number);
}

/* A name need not be UTF-8. Its other bytes become U+FFFD, and KEY_hex then has all of them. */
void json_text(const char *key, const char *text)
{
	bool lossy = false;
	size_t len;

	json_key(key, "");
	putchar('"');
	for (const char *next = text; *next; next += len ?: 1) {
		len = character_length(next);
		lossy |= !len;
		if (!len)
			fputs("\\ufffd", stdout);
		else if ((unsigned char)*next < ' ' || *next == 0x7f)
			printf("\\u%04x", *next);
		else
			printf("%s%.*s", strchr("\"\\", *next) ? "\\" : "", (int)len, next);
	}
	putchar('"');
	if (lossy) {
		json_key(key, "_hex");
		json_hex_value(text, strlen(text));
	}
}

/* For a name from debugfs, which has octal escapes. */
void json_octal_text(const char *key, const char *escaped)
{
	char *name = checked(strdup(escaped)), *to = name;

	for (const char *from = escaped; *from; to++) {
		bool octal = *from == '\\' && strspn(from + 1, "01234567") >= 3;

		*to = octal ? (from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7) : *from;
		from += octal ? 4 : 1;
	}
	*to = 0;
	json_text(key, name);
	free(name);
}
