/* SPDX-License-Identifier: MIT */
/* The inside of a snapshot. */
#pragma once

#include "tally/internal.h"

struct coretally_snapshot {
	struct coretally_summary summary;
	struct schema *schema;
	struct table strings;
	struct coretally_core_type *types;
	struct coretally_owner *owners;
	struct coretally_row *rows; /* and after them, NR_ACCOUNTS for each core type */
	struct coretally_count *counts;
	struct tally_device *devices;
	struct coretally_machine_metric *machine_metrics;
	size_t nr_machine_metrics;
	struct drops drops;
	struct coretally_drop causes[NR_DROP_CAUSES]; /* those with a count come first */
};

/* The last step in making one. Returns 0 or -ENOMEM. */
int snapshot_fill_machine_metrics(struct coretally_snapshot *snapshot);
