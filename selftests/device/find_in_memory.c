// SPDX-License-Identifier: GPL-2.0
/*
 * find_in_memory HEX: succeeds if the guest's RAM holds any aligned 16 bytes of this key. They are
 * kept inverted here, so that the search does not find itself.
 */

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PART	16

static unsigned char inverse[64];
static size_t size;

static bool holds_part(const unsigned char *bytes, size_t len)
{
	for (size_t at = 0; at + PART <= len; at += 4) {
		for (size_t part = 0; part < size; part += PART) {
			size_t same = 0;

			while (same < PART && (bytes[at + same] ^ inverse[part + same]) == 0xff)
				same++;
			if (same == PART)
				return true;
		}
	}
	return false;
}

int main(int argc, char **argv)
{
	static unsigned char page[4096], zeroes[4096];
	int core = open("/proc/kcore", O_RDONLY);
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	if (argc != 2 || pread(core, &header, sizeof(header), 0) < 0)
		err(2, "/proc/kcore");
	for (; size < sizeof(inverse) && sscanf(argv[1] + 2 * size, "%2hhx", &inverse[size]) == 1; size++)
		inverse[size] ^= 0xff;

	for (int i = 0; i < header.e_phnum; i++) {
		if (pread(core, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) < 0)
			err(2, "/proc/kcore");
		/* Only RAM has a physical address. */
		if (segment.p_type != PT_LOAD || segment.p_paddr == ~0ULL)
			continue;
		for (size_t at = 0; at < segment.p_filesz; at += sizeof(page)) {
			if (pread(core, page, sizeof(page), segment.p_offset + at) < 0)
				err(2, "/proc/kcore");
			if (memcmp(page, zeroes, sizeof(page)) && holds_part(page, sizeof(page))) {
				explicit_bzero(page, sizeof(page));
				printf("at physical address %#lx\n", segment.p_paddr + at);
				return 0;
			}
		}
	}
	return 1;
}
