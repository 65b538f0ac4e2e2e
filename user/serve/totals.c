// SPDX-License-Identifier: MIT
#include "serve/totals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define FIELDS_PER_EVENT (NR_FIELDS - FIELD_RAW)

static size_t values_per_type(const struct schema *schema)
{
	return FIELD_RAW + FIELDS_PER_EVENT * schema->nr_events;
}

uint64_t *totals_at(const struct totals *totals, size_t type, enum field field, size_t event)
{
	return &totals->values[type * values_per_type(totals->schema) + field +
			       event * FIELDS_PER_EVENT];
}

size_t totals_find_event(const struct schema *schema, const char *name)
{
	size_t event = 0;

	while (event < schema->nr_events && strcmp(schema->events[event].name, name) != 0)
		event++;
	return event;
}

static void carry_type(struct totals *to, size_t to_type, const struct totals *from,
		       size_t from_type)
{
	memcpy(totals_at(to, to_type, 0, 0), totals_at(from, from_type, 0, 0),
	       FIELD_RAW * sizeof(uint64_t));
	for (size_t event = 0; event < to->schema->nr_events; event++) {
		size_t old = totals_find_event(from->schema, to->schema->events[event].name);

		if (old < from->schema->nr_events)
			memcpy(totals_at(to, to_type, FIELD_RAW, event),
			       totals_at(from, from_type, FIELD_RAW, old),
			       FIELDS_PER_EVENT * sizeof(uint64_t));
	}
}

int totals_fit(struct totals *totals, struct schema *schema)
{
	struct totals fitted = { .schema = schema };

	if (totals->schema == schema)
		return 0;
	fitted.values = calloc(schema->nr_types * values_per_type(schema), sizeof(uint64_t));
	if (!fitted.values)
		return -ENOMEM;
	for (size_t old = 0; totals->schema && old < totals->schema->nr_types; old++)
		for (size_t type = 0; type < schema->nr_types; type++)
			if (strcmp(schema->types[type].name, totals->schema->types[old].name) == 0)
				carry_type(&fitted, type, totals, old);
	schema_ref(schema);
	totals_clear(totals);
	*totals = fitted;
	return 0;
}

void totals_clear(struct totals *totals)
{
	schema_unref(totals->schema);
	free(totals->values);
	*totals = (struct totals){ 0 };
}

void totals_add(struct totals *totals, const struct coretally_row *row)
{
	size_t type = row->core_type;

	*totals_at(totals, type, FIELD_RUNTIME, 0) += row->runtime_ns;
	*totals_at(totals, type, FIELD_SWITCHES, 0) += row->switches;
	*totals_at(totals, type, FIELD_WAIT, 0) += row->wait_ns;
	*totals_at(totals, type, FIELD_MOVES, 0) += row->moves;
	for (size_t event = 0; event < totals->schema->nr_events; event++) {
		*totals_at(totals, type, FIELD_RAW, event) += row->counts[event].raw;
		*totals_at(totals, type, FIELD_ENABLED, event) += row->counts[event].enabled_ns;
		*totals_at(totals, type, FIELD_RUNNING, event) += row->counts[event].running_ns;
	}
}
