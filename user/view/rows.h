/* SPDX-License-Identifier: MIT */
/* Prints snapshots as a table, JSON Lines or CSV: the output of watch and query. */
#pragma once

#include "output/losses.h"

enum output_format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
};

/*
 * Tells of a parent that has no row, so that --tree can nest its children: sets the comm, ppid and
 * parent_start_ns of @parent, whose pid and start_ns are given. comm lives until the next call.
 */
typedef bool (*parent_lookup_fn)(struct coretally_owner *parent, void *ctx);

struct row_printer {
	FILE *out;
	enum output_format format;
	bool cmdline, exe;
	bool tree;	   /* for snapshots by process */
	bool no_balance;   /* the snapshot has rows only: print no balance sheet */
	size_t max_owners; /* 0 for all; a table says how many it left out */
	size_t max_lines;  /* likewise, in rows */
	/* Orders owners by their first rows, which are followed by the rest; NULL for busiest
	 * first. */
	int (*compare)(const struct coretally_snapshot *snapshot, size_t first_row_a,
		       size_t first_row_b, void *ctx);
	parent_lookup_fn find_parent; /* may be NULL */
	void *ctx;
	/* Kept between calls. */
	bool printed_header;
	struct losses losses;
};

/* Prints one snapshot and flushes. Returns 0, or a negative errno: -EPIPE if the reader is gone. */
int rows_print(struct row_printer *printer, const struct coretally_snapshot *snapshot);
