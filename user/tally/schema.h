/* SPDX-License-Identifier: MIT */
/* What the columns of a tally mean. Filled in once, then shared by tallies and snapshots. */
#pragma once

#include <stdatomic.h>

#include "base/table.h"
#include "events/metric.h"

struct schema_type {
	const char *name;
	const char *pmu; /* may be NULL */
};

struct schema {
	atomic_int references;
	struct table strings;
	struct schema_type *types; /* fastest first */
	struct coretally_event *events;
	size_t nr_types, nr_events;
	bool *supported; /* [type * nr_events + event]; all true until schema_forbid() */
	bool has_wait, has_moves, has_switches;
	struct metric_set *metrics; /* owned; may be NULL */
	/* Where the metrics' event i is among ours, or -1; NULL if the two lists are the same. */
	int *metric_events;
};

/* NULL when out of memory. The two setters copy their strings and return 0 or -ENOMEM. */
struct schema *schema_new(size_t nr_types, size_t nr_events);
int schema_set_type(struct schema *schema, size_t index, const char *name, const char *pmu);
int schema_set_event(struct schema *schema, size_t index, const struct coretally_event *event);

/* Says that a core type lacks an event. */
void schema_forbid(struct schema *schema, size_t type, size_t event);

struct schema *schema_ref(struct schema *schema);
void schema_unref(struct schema *schema);
