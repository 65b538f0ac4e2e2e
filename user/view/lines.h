/* SPDX-License-Identifier: MIT */
/* A snapshot's rows in the order of printing, which each format then writes in its own way. */
#pragma once

#include "base/table.h"
#include "view/rows.h"

struct line {
	const struct coretally_row *row;
	const struct coretally_row *subtree; /* in a tree: the row plus all below it */
	size_t depth;
};

struct lines {
	const struct row_printer *printer;
	const struct coretally_snapshot *snapshot;
	const struct coretally_summary *summary;
	struct line *items;
	size_t count;
	size_t nr_hidden_owners;
	char **event_keys;
	struct table tree_nodes, strings; /* hold a tree's own rows */
};

/* Each returns 0 or -ENOMEM. */
int lines_add(struct lines *lines, const struct line *line);
int lines_from_tree(struct lines *lines);
int lines_print_table(const struct lines *lines);
int lines_print_json(const struct lines *lines);
int lines_print_csv(const struct lines *lines, bool with_header);

/* One field of a row's identity. Which ones it has depends on the grouping. */
struct identity_field {
	const char *name;
	enum {
		FIELD_NUMBER,
		FIELD_TEXT,
		FIELD_FLAG,
		FIELD_ABSENT
	} kind;
	uint64_t number;
	const char *text; /* may be NULL */
};

#define MAX_IDENTITY_FIELDS 16

/* Returns how many it filled in: the same for every owner. */
size_t identity_fields(const struct lines *lines, const struct coretally_owner *owner,
		       struct identity_field *fields);
