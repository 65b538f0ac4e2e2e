// SPDX-License-Identifier: MIT
#include "testing.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char folder[64];

uint64_t random_u64(void)
{
	static unsigned short seed[3] = { 1, 2, 3 };
	uint64_t high = (uint32_t)jrand48(seed);

	return high << 32 | (uint32_t)jrand48(seed);
}

uint64_t random_below(uint64_t limit)
{
	return random_u64() % limit;
}

int scratch_create(void **state __attribute__((unused)))
{
	snprintf(folder, sizeof(folder), "/tmp/coretally-unit-XXXXXX");
	return mkdtemp(folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

int scratch_remove(void **state __attribute__((unused)))
{
	return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
	return folder;
}

void scratch_write(const char *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s/", folder);
	va_list args;
	FILE *file;

	va_start(args, path_format);
	vsnprintf(path + length, sizeof(path) - length, path_format, args);
	va_end(args);
	for (char *slash = path + length; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "we");
	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}
