/* SPDX-License-Identifier: MIT */
/* Prints the answer to a query: watch's rows, and what must be known about the time they cover. */
#pragma once

#include "history/answer.h"
#include "output/rows.h"

struct query_output {
	struct row_printer printer;
	const char *sort; /* NULL for the busiest first */
	const struct history_query *query;
	const struct answer *answer;
	int64_t since, until; /* of all the reports */
	size_t nr_reports, nr_rows, nr_gaps;
	uint64_t lost, dropped, blind_ns;
	bool has_merged_rows, has_merged;
	struct sort_key *keys; /* by row, during a report */
};

/* The two callbacks of an answer, whose @ctx is a struct query_output. */
int query_print_report(const struct history_report *report, void *ctx, struct coretally_error *err);
int query_print_gap(const struct history_gap *gap, void *ctx, struct coretally_error *err);

/* Says on standard error what limits the answer as a whole. */
void query_print_notes(const struct query_output *output, bool sees_all);

/* Makes the keys by which --sort @name orders the owners of @snapshot. Free them with free(). */
int sort_keys_make(struct sort_key **made, const struct coretally_snapshot *snapshot,
		   const char *name, struct coretally_error *err);
int sort_keys_compare(const struct sort_key *keys, size_t row_a, size_t row_b);
