// SPDX-License-Identifier: MIT
#include "events/vendor/mapfile.h"
#include "tests/fuzz/fuzz.h"

static int check_row(const struct mapfile_row *row, void *ctx __attribute__((unused)))
{
	assert(*row->path);
	return 0;
}

static void fuzz_text(char *text)
{
	char x86[] = "GenuineIntel-6-9A-3", arm[] = "0x410fd034";
	autofree char *copy = strdup(text);
	struct coretally_error err;

	mapfile_select(text, "mapfile.csv", &(struct cpu_model){ .id = x86 }, check_row, NULL,
		       &err);
	mapfile_select(copy, "mapfile.csv", &(struct cpu_model){ .id = arm, .midr = 0x410fd034 },
		       check_row, NULL, &err);
}
