/* SPDX-License-Identifier: MIT */
/* What each format is given to print. */
#pragma once

#include "view/order.h"
#include "view/rows.h"

/* One snapshot's entries and columns, both in the order of printing. */
struct listing {
	const struct row_printer *printer;
	const struct coretally_snapshot *snapshot;
	const struct coretally_summary *summary;
	struct order order;
	struct column_list columns;
	struct entry_list entries;
};

/* Each returns 0 or -ENOMEM. */
int listing_print_table(const struct listing *listing);
int listing_print_records(const struct listing *listing);
