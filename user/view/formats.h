/* SPDX-License-Identifier: MIT */
/* What each format is given to print. */
#pragma once

#include "view/column_list.h"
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
	char **event_keys;
};

/* Like column_info(), but a repeated event has its own key and heading. */
static inline struct column_info listing_column(const struct listing *listing, struct column column)
{
	struct column_info info = column_info(listing->snapshot, column);

	if (column.kind == COLUMN_EVENT)
		info.key = info.heading = listing->event_keys[column.index];
	return info;
}

/* Whether JSON and CSV give the column again for a subtree. */
static inline bool column_is_in_subtree(struct column column)
{
	return column_is_amount(column) && column.kind != COLUMN_SELF;
}

/* Each returns 0 or -ENOMEM. */
int listing_print_table(const struct listing *listing);
int listing_print_json(const struct listing *listing);
int listing_print_csv(const struct listing *listing);
