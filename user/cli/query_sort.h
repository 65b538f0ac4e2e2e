/* SPDX-License-Identifier: MIT */
/* query --sort: amounts go from most to least, summed over core types; names and ids go up. */
#pragma once

#include <coretally.h>

enum sort_field {
	SORT_RUNTIME,
	SORT_WAIT,
	SORT_SWITCHES,
	SORT_MOVES,
	SORT_PID,
	SORT_START,
	SORT_NAME,
	SORT_EVENT,
	SORT_METRIC,
};

struct sort_column {
	enum sort_field field;
	size_t index; /* of an event or a metric */
	bool cmdline; /* rows show command lines in place of names */
};

int sort_column_find(const struct coretally_snapshot *snapshot, const char *typed,
		     struct sort_column *column, struct coretally_error *err);

/* Orders two owners, given their first rows. */
int sort_column_compare(struct sort_column column, const struct coretally_snapshot *snapshot,
			size_t row_a, size_t row_b);
