// SPDX-License-Identifier: GPL-2.0
/*
 * One line of a checksum list, in the forms that sha256sum reads:
 *
 *   DIGEST  NAME     DIGEST *NAME     DIGEST NAME     SHA256 (NAME) = DIGEST
 *
 * After a backslash at the start of the line, the name has \\, \n and \r escapes.
 */

#include "kwsctl.h"

#define BLANKS		" \t"
#define HEX_SIZE	(2 * SHA256_SIZE)

static bool read_digest(const char *text, unsigned char *digest)
{
	if (strspn(text, "0123456789abcdefABCDEF") != HEX_SIZE)
		return false;
	for (int i = 0; i < SHA256_SIZE; i++)
		if (sscanf(text + 2 * i, "%2hhx", &digest[i]) != 1)
			return false;
	return true;
}

/* In place. Returns @name, or NULL for an unknown escape. */
static char *unescape(char *name)
{
	char *to = name;

	for (const char *from = name; *from; from++) {
		char character = *from;

		if (character == '\\') {
			from++;
			if (!*from || !strchr("\\nr", *from))
				return NULL;
			character = *from == 'n' ? '\n' : *from == 'r' ? '\r' : '\\';
		}
		*to++ = character;
	}
	*to = 0;
	return name;
}

/* @text follows the tag. */
static char *split_tagged(char *text, unsigned char *digest)
{
	char *name = text + (*text == ' '), *end = strrchr(name, ')');

	if (*name != '(' || !end)
		return NULL;
	*end++ = 0;
	end += strspn(end, BLANKS);
	if (*end++ != '=')
		return NULL;
	end += strspn(end, BLANKS);
	return read_digest(end, digest) && !end[HEX_SIZE] ? name + 1 : NULL;
}

static char *split_plain(char *text, unsigned char *digest)
{
	/* A name may start with a blank or a star, so the first line decides for all. */
	static enum { UNDECIDED, MARKED, BARE } form;
	char *name = text + HEX_SIZE + 1;
	bool marked;

	if (!read_digest(text, digest) || !name[-1] || !strchr(BLANKS, name[-1]) || !*name)
		return NULL;
	marked = (*name == ' ' || *name == '*') && name[1];
	if (form == UNDECIDED)
		form = marked ? MARKED : BARE;
	if (form == BARE)
		return name;
	return marked ? name + 1 : NULL;
}

/* @line has lost its line end. Returns the name, which lies in it, or NULL if it has no such form. */
char *parse_sum_line(char *line, size_t len, unsigned char *digest)
{
	char *text = line + strspn(line, BLANKS), *name;
	bool escaped = *text == '\\';

	/* sha256sum ends a name at a NUL, which would check another file than the line names. */
	if (strlen(line) != len)
		return NULL;
	text += escaped;
	name = strncmp(text, "SHA256", 6) ? split_plain(text, digest) :
					    split_tagged(text + 6, digest);
	return name && escaped ? unescape(name) : name;
}
