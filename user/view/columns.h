/* SPDX-License-Identifier: MIT */
/* The columns of the table: which there are, their titles, and what goes into each. */
#pragma once

#include "output/format.h"
#include "view/lines.h"

enum column_kind {
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_PPID,
	COLUMN_CPU,
	COLUMN_TYPE,
	COLUMN_TIME,
	COLUMN_SELF,
	COLUMN_SHARE,
	COLUMN_WAIT,
	COLUMN_SWITCHES,
	COLUMN_MOVES,
	COLUMN_METRIC,
	COLUMN_EVENT,
};

struct column {
	enum column_kind kind;
	size_t index; /* of the metric or event */
	char title[2][48];
	int width;	 /* 0 once it has been left out */
	int dispensable; /* on a narrow screen the highest goes first; 0 never goes */
};

/* One line of the table. */
struct table_line {
	const struct coretally_row *row; /* the figures to show */
	const struct line *line;	 /* NULL in the balance sheet */
	const char *label;		 /* there, instead of a name */
	bool is_first;			 /* of its owner's lines */
	uint64_t whole_ns;		 /* what its share is a share of */
};

/* A malloc'd array, or NULL when out of memory. */
struct column *columns_choose(const struct lines *lines, size_t *count);

struct cell column_cell(const struct lines *lines, const struct column *column,
			const struct table_line *line);
