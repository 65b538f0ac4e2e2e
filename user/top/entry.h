/* SPDX-License-Identifier: MIT */
/* What can be told of one owner in one interval, and the order that it gives. */
#pragma once

#include "top/measure.h"

/* An owner and its rows, one for each core type that it ran on. */
struct entry {
	const struct coretally_snapshot *snapshot;
	size_t first_row;
};

struct order {
	struct measure measure;
	bool reversed; /* numbers otherwise go down, and ids, starts and names up */
};

/* Steps over one owner's rows. */
void entry_advance(struct entry *entry);
const struct coretally_owner *entry_owner(struct entry entry);
bool entry_exited(struct entry entry);

/* The pid or tid; 0 for a group of tasks. */
pid_t entry_id(struct entry entry);

/* Hostile bytes, which may lie in @room. */
const char *entry_name(struct entry entry, struct cell *room);

/* The row for a core type, or NULL if it did not run there. */
const struct coretally_row *entry_row(struct entry entry, size_t core_type);
struct figure entry_figure(struct entry entry, struct measure measure);

/* Whoever has no figure comes last in either direction, and ties go to the busier. */
int entry_compare(struct entry a, struct entry b, struct order order);

#define entry_for_each(entry, of)                                                           \
	for (struct entry entry = { of, 0 }; coretally_snapshot_row(of, (entry).first_row); \
	     entry_advance(&(entry)))
