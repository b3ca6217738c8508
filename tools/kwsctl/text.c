// SPDX-License-Identifier: GPL-2.0
/* Bytes and names as text. */

#include <errno.h>
#include <iconv.h>
#include <wchar.h>

#include "kwsctl.h"

void print_hex(const void *bytes, size_t len)
{
	for (const unsigned char *byte = bytes; len--; byte++) {
		putchar_unlocked("0123456789abcdef"[*byte >> 4]);
		putchar_unlocked("0123456789abcdef"[*byte & 15]);
	}
}

#define ESCAPED	"\\\n\r"

/* A line that has such a name starts with a backslash. */
bool name_needs_escapes(const char *path)
{
	return strpbrk(path, ESCAPED);
}

/* In sha256sum's way. */
void print_name(const char *path, bool escape)
{
	for (; *path; path++) {
		if (escape && strchr(ESCAPED, *path))
			printf("\\%c", *path == '\n' ? 'n' : *path == '\r' ? 'r' : '\\');
		else
			putchar_unlocked(*path);
	}
}

/* The length of the UTF-8 character at @text, or 0 if there is none. */
size_t character_length(const char *text)
{
	static iconv_t decoder;
	size_t left = strnlen(text, 4), room = sizeof(wchar_t);
	char *from = (char *)text, *to;
	wchar_t character;

	decoder = decoder ?: iconv_open("WCHAR_T", "UTF-8");
	if (decoder == (iconv_t)-1)
		fail(errno, "cannot decode UTF-8");
	to = (char *)&character;
	iconv(decoder, &from, &left, &to, &room);
	return !room && character <= 0x10ffff ? from - text : 0;
}
