/* SPDX-License-Identifier: MIT */
/* --sort, --columns and --top, which watch, top and query share. */
#pragma once

#include <coretally.h>

/* As typed: names have a meaning only beside a snapshot. Zeroed, all is shown as usual. */
struct view_opts {
	const char *sort;
	const char *columns; /* repeats are joined by commas */
	uint64_t top;
};

/* Whether the value of --columns is "help". NULL is not. */
bool columns_ask_for_help(const char *typed);
void columns_print_help(FILE *out);
