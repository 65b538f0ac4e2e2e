// SPDX-License-Identifier: MIT
#include "tally/schema.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/text.h"

struct schema *schema_new(size_t nr_types, size_t nr_events)
{
	struct schema *schema = calloc(1, sizeof(*schema));

	if (!schema)
		return NULL;
	atomic_init(&schema->references, 1);
	schema->nr_types = nr_types;
	schema->nr_events = nr_events;
	schema->types = calloc(nr_types + 1, sizeof(*schema->types));
	schema->events = calloc(nr_events + 1, sizeof(*schema->events));
	schema->event_keys = calloc(nr_events + 1, sizeof(*schema->event_keys));
	schema->supported = malloc(nr_types * nr_events + 1);
	if (!schema->types || !schema->events || !schema->event_keys || !schema->supported) {
		schema_unref(schema);
		return NULL;
	}
	memset(schema->supported, true, nr_types * nr_events);
	for_each_field(id)
		schema->has_field[id] = !field_is_optional(id);
	return schema;
}

int schema_set_type(struct schema *schema, size_t index, const char *name, const char *pmu)
{
	struct schema_type *type = &schema->types[index];

	type->name = table_intern(&schema->strings, name);
	type->pmu = table_intern(&schema->strings, pmu);
	return type->name && (type->pmu || !pmu) ? 0 : -ENOMEM;
}

int schema_set_event(struct schema *schema, size_t index, const struct coretally_event *event)
{
	struct coretally_event *copy = &schema->events[index];
	autofree char *key = NULL;
	int ordinal = 1;

	*copy = *event;
	copy->name = table_intern(&schema->strings, event->name);
	copy->unit = table_intern(&schema->strings, event->unit ? event->unit : "");
	for (size_t i = 0; i < index; i++)
		ordinal += schema->events[i].name == copy->name;
	key = ordinal > 1 ? text_format("%s#%d", event->name, ordinal) : strdup(event->name);
	schema->event_keys[index] = table_intern(&schema->strings, key);
	return copy->name && copy->unit && schema->event_keys[index] ? 0 : -ENOMEM;
}

int schema_add_device(struct schema *schema, struct schema_device device)
{
	device.name = table_intern(&schema->strings, device.name);
	return device.name ? array_add(schema->devices, schema->nr_devices, device) : -ENOMEM;
}

void schema_forbid(struct schema *schema, size_t type, size_t event)
{
	schema->supported[type * schema->nr_events + event] = false;
}

size_t schema_machine_metrics(const struct schema *schema)
{
	return schema->metrics ? metric_set_count_machine(schema->metrics) : 0;
}

struct schema *schema_ref(struct schema *schema)
{
	atomic_fetch_add(&schema->references, 1);
	return schema;
}

void schema_unref(struct schema *schema)
{
	if (!schema || atomic_fetch_sub(&schema->references, 1) > 1)
		return;
	metric_set_free(schema->metrics);
	table_clear(&schema->strings);
	free(schema->metric_events);
	free(schema->devices);
	free(schema->supported);
	free(schema->event_keys);
	free(schema->events);
	free(schema->types);
	free(schema);
}
