/* SPDX-License-Identifier: MIT */
/* Prints time slices as a table, JSON Lines or CSV: the output of trace. */
#pragma once

#include "output/record.h"
#include "output/slices_sums.h"

struct slice_printer {
	FILE *out;
	enum output_format format;
	/* Any snapshot of the session: it names the core types and the events. */
	const struct coretally_snapshot *layout;
	bool per_thread, cmdline;
	/* private */
	struct slice_sums sums;
};

/* These return 0 or -ENOMEM, and leave write errors in the stream. After a failure, only end. */
int slices_begin(struct slice_printer *printer);
int slices_print(struct slice_printer *printer, const struct coretally_slice *slice);

/* Tells that @lost slices are missing from the lines before @time_ns. */
int slices_print_gap(struct slice_printer *printer, uint64_t time_ns, uint64_t lost);

void slices_end(struct slice_printer *printer);

/* A slice's figures, other than its length. */
void slice_record_fields(struct record *record, const struct coretally_row *row);
