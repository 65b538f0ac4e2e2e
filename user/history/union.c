// SPDX-License-Identifier: MIT
#include "history/union.h"

#include <string.h>

#include "base/error.h"

struct names {
	const struct schema_type *types[MAX_CORE_TYPES];
	const struct coretally_event *events[HISTORY_MAX_EVENTS];
	size_t nr_types, nr_events;
};

/* False if there is no more room. */
static bool add_names(struct names *names, struct schema_map *map)
{
	const struct schema *schema = map->schema;
	size_t at;

	for (size_t i = 0; i < schema->nr_types; i++) {
		for (at = 0; at < names->nr_types; at++)
			if (strcmp(names->types[at]->name, schema->types[i].name) == 0)
				break;
		if (at == MAX_CORE_TYPES)
			return false;
		if (at == names->nr_types)
			names->types[names->nr_types++] = &schema->types[i];
		map->types[i] = at;
	}
	memset(map->events, -1, sizeof(map->events));
	for (size_t i = 0; i < schema->nr_events; i++) {
		for (at = 0; at < names->nr_events; at++)
			if (strcmp(names->events[at]->name, schema->events[i].name) == 0)
				break;
		if (at == HISTORY_MAX_EVENTS)
			return false;
		if (at == names->nr_events)
			names->events[names->nr_events++] = &schema->events[i];
		map->events[at] = (int)i;
	}
	return true;
}

static bool counts_event(const struct schema_map *map, size_t own_type, size_t event)
{
	return map->events[event] >= 0 &&
	       schema_supports(map->schema, own_type, (size_t)map->events[event]);
}

/* A core type lacks an event if a run found so, and none found otherwise. */
static bool is_unsupported(const struct schema_map *maps, size_t nr_maps, size_t type, size_t event)
{
	bool tried = false;

	for (const struct schema_map *map = maps; map < maps + nr_maps; map++) {
		for (size_t own = 0; own < map->schema->nr_types; own++) {
			if (map->types[own] != type)
				continue;
			if (counts_event(map, own, event))
				return false;
			tried |= map->events[event] >= 0;
		}
	}
	return tried;
}

static int fill(struct schema *united, const struct names *names, const struct schema_map *maps,
		size_t nr_maps)
{
	for_each_field(id) {
		united->has_field[id] = true;
		for (size_t i = 0; i < nr_maps; i++)
			united->has_field[id] &= maps[i].schema->has_field[id];
	}
	for (size_t event = 0; event < names->nr_events; event++)
		if (schema_set_event(united, event, names->events[event]))
			return -ENOMEM;
	for (size_t type = 0; type < names->nr_types; type++) {
		if (schema_set_type(united, type, names->types[type]->name,
				    names->types[type]->pmu))
			return -ENOMEM;
		for (size_t event = 0; event < names->nr_events; event++)
			if (is_unsupported(maps, nr_maps, type, event))
				schema_forbid(united, type, event);
	}
	return schema_add_builtin_metrics(united);
}

int schema_unite(struct schema **united, struct schema_map *maps, size_t nr_maps,
		 struct coretally_error *err)
{
	struct names names = { 0 };
	struct schema *schema;

	for (size_t i = nr_maps; i-- > 0;)
		if (!add_names(&names, &maps[i]))
			return error_hint(err,
					  error_set(err, E2BIG,
						    "that time has over %d events or %d core types",
						    HISTORY_MAX_EVENTS, MAX_CORE_TYPES),
					  "ask about a shorter time, with --since and --until");
	schema = schema_new(names.nr_types, names.nr_events);
	if (!schema || fill(schema, &names, maps, nr_maps)) {
		schema_unref(schema);
		return error_no_memory(err);
	}
	*united = schema;
	return 0;
}

/* An event that a run did not count is as one that never got a counter, which is not zero. */
struct credit schema_map_credit(const struct schema_map *map, const struct schema *united,
				const struct credit *credit, struct raw_count *counts)
{
	struct credit mapped = *credit;

	for (size_t i = 0; i < united->nr_events; i++)
		counts[i] =
			counts_event(map, credit->core_type, i) ?
				credit->counts[map->events[i]] :
				(struct raw_count){ .enabled_ns =
							    credit->fields[FIELD_RUNTIME] ?: 1 };
	mapped.core_type = map->types[credit->core_type];
	mapped.counts = counts;
	for (size_t i = 0; i < united->nr_events; i++)
		if (!schema_supports(united, mapped.core_type, i))
			counts[i] = (struct raw_count){ 0 };
	return mapped;
}
