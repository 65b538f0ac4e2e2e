// SPDX-License-Identifier: MIT
#include "history/columns.h"

#include <string.h>

#include "base/error.h"

bool schema_same_columns(const struct schema *a, const struct schema *b)
{
	if (a == b)
		return true;
	if (a->nr_types != b->nr_types || a->nr_events != b->nr_events ||
	    memcmp(a->has_field, b->has_field, sizeof(a->has_field)) != 0)
		return false;
	for (size_t i = 0; i < a->nr_types; i++)
		if (strcmp(a->types[i].name, b->types[i].name) != 0)
			return false;
	for (size_t i = 0; i < a->nr_events; i++)
		if (strcmp(a->events[i].name, b->events[i].name) != 0)
			return false;
	return memcmp(a->supported, b->supported, a->nr_types * a->nr_events) == 0;
}

int schema_add_builtin_metrics(struct schema *schema)
{
	const char *names[HISTORY_MAX_EVENTS];

	for (size_t i = 0; i < schema->nr_events; i++)
		names[i] = schema->events[i].name;
	return metric_set_from_names(&schema->metrics, names, schema->nr_events);
}

/* The time off a counter stands in for running_ns, since it is mostly 0 and takes one byte. */
size_t counts_pack(const struct raw_count *counts, size_t nr_events, uint8_t *packed)
{
	uint8_t *end = packed;

	for (size_t i = 0; i < nr_events; i++) {
		end = varint_put(end, counts[i].raw);
		end = varint_put(end, counts[i].enabled_ns);
		end = varint_put(end, counts[i].enabled_ns - counts[i].running_ns);
	}
	return (size_t)(end - packed);
}

int counts_unpack(const uint8_t *packed, size_t size, struct raw_count *counts)
{
	const uint8_t *end = size ? packed + size : packed;
	int nr_events = 0;

	while (packed != end) {
		uint64_t raw, enabled_ns, off_ns;

		if (nr_events == HISTORY_MAX_EVENTS || !varint_get(&packed, end, &raw) ||
		    !varint_get(&packed, end, &enabled_ns) || !varint_get(&packed, end, &off_ns))
			return -EBADMSG;
		counts[nr_events++] = (struct raw_count){ raw, enabled_ns, enabled_ns - off_ns };
	}
	return nr_events;
}
