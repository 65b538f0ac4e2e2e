/* SPDX-License-Identifier: MIT */
/* One set of columns for runs that counted different events on different core types. */
#pragma once

#include "history/columns.h"

struct schema_map {
	struct schema *schema;
	size_t types[MAX_CORE_TYPES];	/* where each of its core types is in the union */
	int events[HISTORY_MAX_EVENTS]; /* where each of the union's events is in it, or -1 */
};

/* Unites the schemas of @maps by name, the last one's first, and fills in the maps. */
int schema_unite(struct schema **united, struct schema_map *maps, size_t nr_maps,
		 struct coretally_error *err);

/* @credit in the union's columns, with its counts in @counts. */
struct credit schema_map_credit(const struct schema_map *map, const struct schema *united,
				const struct credit *credit, struct raw_count *counts);
