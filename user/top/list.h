/* SPDX-License-Identifier: MIT */
/* One interval's owners, grouped, filtered and sorted, with a cursor. */
#pragma once

#include "top/columns.h"

/* With its start time, a pid names one process for the whole boot. */
struct process_id {
	uint64_t pid, start_ns;
};

struct list_spec {
	enum coretally_by by;
	struct order order;
	const struct view_opts *view; /* for its columns and its limit */
	bool cmdline;
	const char *filter;		  /* a part of the name, or the id; "" for all */
	const struct process_id *process; /* only its threads; NULL for all */
};

struct list {
	struct coretally_snapshot *snapshot;
	struct column_list columns;
	struct entry_list entries;
	size_t cursor;
	size_t first_shown;
};

static inline struct process_id process_id_of(const struct coretally_owner *owner)
{
	return (struct process_id){ (uint64_t)owner->pid, owner->start_ns };
}

static inline bool process_id_equal(struct process_id a, struct process_id b)
{
	return a.pid == b.pid && a.start_ns == b.start_ns;
}

/* Replaces the entries, or keeps them on failure. A cursor below the top follows its owner. */
int list_rebuild(struct list *list, const struct coretally_snapshot *snapshot,
		 const struct list_spec *spec, struct coretally_error *err);
void list_clear(struct list *list);

/* Stops at either end. */
void list_move_cursor(struct list *list, long steps);

/* Scrolls as little as will put the cursor among @height lines that are as full as can be. */
void list_scroll(struct list *list, size_t height);
