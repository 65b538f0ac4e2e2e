/* SPDX-License-Identifier: MIT */
/* Columns by the names that people type: --columns, its help, and the key of --sort. */
#pragma once

#include "view/columns.h"

/* --sort, --columns and --top as typed, since names have a meaning only beside a snapshot. */
struct view_opts {
	const char *sort;
	const char *columns; /* repeats are joined by commas */
	uint64_t top;
};

struct column_list {
	struct column *items; /* for array_push() */
	size_t count;
};

/* Adds @column unless it is there: at the end, or before a default name there. 0 or -ENOMEM. */
int column_list_add(struct column_list *list, struct column column);

/*
 * Finds NAME, or NAME:TYPE for an amount on one core type, in any letter case. It must be
 * available. @option is for messages.
 */
int column_find(const struct coretally_snapshot *snapshot, const char *option, const char *typed,
		struct column *column, struct coretally_error *err);

/* Applies --columns to the defaults in @list: LIST replaces them, +LIST adds, NULL keeps them. */
int column_list_choose(struct column_list *list, const struct coretally_snapshot *snapshot,
		       const char *typed, struct coretally_error *err);

/* Whether --columns or --sort names a column of this kind, which may have to be collected. */
bool view_names(const struct view_opts *view, enum column_kind kind);

/* Whether the value of --columns is "help". NULL is not. */
bool columns_ask_for_help(const char *typed);
void columns_print_help(FILE *out);
