// SPDX-License-Identifier: MIT
/* History's items on the wire. Each put_ function has its get_ below it, field for field. */
#include <stdlib.h>

#include "base/array.h"
#include "ipc/protocol.h"

#define NR_PLAIN_FIELDS 4 /* the figures that are sent without REQUEST_EXTEND */
#define MAX_WIRE_FIELDS 256

void item_stream_clear(struct item_stream *stream)
{
	for (size_t i = 0; i < stream->nr_schemas; i++)
		schema_unref(stream->schemas[i]);
	free(stream->schemas);
	stream->schemas = NULL;
	stream->nr_schemas = 0;
	stream->schema = NULL;
}

static void remember_schema(struct item_stream *stream, struct schema *schema)
{
	struct schema **slot = array_push(stream->schemas, stream->nr_schemas);

	if (slot)
		*slot = stream->schema = schema_ref(schema);
	else
		wire_fail(stream->wire, ENOMEM);
}

static void switch_schema(struct item_stream *stream, size_t index)
{
	if (index < stream->nr_schemas)
		stream->schema = stream->schemas[index];
	else
		wire_fail(stream->wire, EBADMSG);
}

/* A peer of another release may have fewer or more figures than we do. */
static void put_field_flags(struct item_stream *stream, const struct schema *schema)
{
	stream->nr_fields = stream->is_extended ? NR_FIELDS : NR_PLAIN_FIELDS;
	if (stream->is_extended)
		wire_put(stream->wire, stream->nr_fields);
	for (size_t id = FIELD_RUNTIME + 1; id < stream->nr_fields; id++)
		wire_put(stream->wire, schema->has_field[id]);
}

static void get_field_flags(struct item_stream *stream, struct schema *schema)
{
	stream->nr_fields = stream->is_extended ? wire_get_up_to(stream->wire, MAX_WIRE_FIELDS) :
						  NR_PLAIN_FIELDS;
	for (size_t id = FIELD_RUNTIME + 1; id < stream->nr_fields; id++) {
		bool has = wire_get(stream->wire);

		if (id < NR_FIELDS)
			schema->has_field[id] = has;
	}
}

static void put_schema(struct item_stream *stream, const struct schema *schema)
{
	struct wire *wire = stream->wire;

	wire_put(wire, schema->nr_types);
	wire_put(wire, schema->nr_events);
	put_field_flags(stream, schema);
	for (size_t i = 0; i < schema->nr_types; i++) {
		wire_put_string(wire, schema->types[i].name);
		wire_put_string(wire, schema->types[i].pmu);
	}
	for (size_t i = 0; i < schema->nr_events; i++) {
		wire_put_string(wire, schema->events[i].name);
		wire_put_string(wire, schema->events[i].unit);
		wire_put_real(wire, schema->events[i].scale);
	}
	for (size_t i = 0; i < schema->nr_types * schema->nr_events; i++)
		wire_put(wire, schema->supported[i]);
}

static struct schema *get_schema(struct item_stream *stream)
{
	struct wire *wire = stream->wire;
	size_t nr_types = wire_get_up_to(wire, MAX_CORE_TYPES);
	size_t nr_events = wire_get_up_to(wire, HISTORY_MAX_EVENTS);
	struct schema *schema = nr_types ? schema_new(nr_types, nr_events) : NULL;

	if (!schema) {
		wire_fail(wire, nr_types ? ENOMEM : EBADMSG);
		return NULL;
	}
	get_field_flags(stream, schema);
	for (size_t i = 0; i < nr_types; i++) {
		const char *name = wire_get_string(wire);

		if (schema_set_type(schema, i, name, wire_get_optional_string(wire)))
			wire_fail(wire, ENOMEM);
	}
	for (size_t i = 0; i < nr_events; i++) {
		struct coretally_event event = { .name = wire_get_string(wire) };

		event.unit = wire_get_string(wire);
		event.scale = wire_get_real(wire);
		if (schema_set_event(schema, i, &event))
			wire_fail(wire, ENOMEM);
	}
	for (size_t i = 0; i < nr_types * nr_events; i++)
		if (!wire_get(wire))
			schema_forbid(schema, i / nr_events, i % nr_events);
	remember_schema(stream, schema);
	schema_unref(schema);
	return stream->schema;
}

static void put_owner(struct wire *wire, const struct coretally_owner *owner)
{
	wire_put(wire, (uint32_t)owner->pid);
	wire_put(wire, (uint32_t)owner->tid);
	wire_put(wire, (uint32_t)owner->ppid);
	wire_put(wire, owner->uid);
	wire_put(wire, owner->start_ns);
	wire_put(wire, owner->thread_start_ns);
	wire_put(wire, owner->parent_start_ns);
	wire_put(wire, owner->end_ns);
	wire_put(wire, owner->thread_end_ns);
	wire_put(wire, owner->as_of_ns);
	wire_put_string(wire, owner->comm);
	wire_put_string(wire, owner->thread_comm);
	wire_put_string(wire, owner->cgroup);
	wire_put_string(wire, owner->exe);
	wire_put_string(wire, owner->cmdline);
}

static const struct coretally_owner *get_owner(struct wire *wire, struct coretally_owner *owner)
{
	owner->cpu = -1;
	owner->pid = (pid_t)wire_get(wire);
	owner->tid = (pid_t)wire_get(wire);
	owner->ppid = (pid_t)wire_get(wire);
	owner->uid = (uid_t)wire_get(wire);
	owner->start_ns = wire_get(wire);
	owner->thread_start_ns = wire_get(wire);
	owner->parent_start_ns = wire_get(wire);
	owner->end_ns = wire_get(wire);
	owner->thread_end_ns = wire_get(wire);
	owner->as_of_ns = wire_get(wire);
	owner->comm = wire_get_string(wire);
	owner->thread_comm = wire_get_string(wire);
	owner->cgroup = wire_get_optional_string(wire);
	owner->exe = wire_get_optional_string(wire);
	owner->cmdline = wire_get_optional_string(wire);
	return owner;
}

static void put_credit(struct item_stream *stream, const struct credit *credit)
{
	struct wire *wire = stream->wire;

	wire_put(wire, credit->account);
	if (credit->account == CORETALLY_ACCOUNT_TASKS)
		put_owner(wire, credit->owner);
	wire_put(wire, credit->core_type);
	for (size_t id = 0; id < stream->nr_fields; id++)
		wire_put(wire, credit->fields[id]);
	for (size_t i = 0; stream->schema && i < stream->schema->nr_events; i++) {
		wire_put(wire, credit->counts[i].raw);
		wire_put(wire, credit->counts[i].enabled_ns);
		wire_put(wire, credit->counts[i].running_ns);
	}
}

static void get_credit(struct item_stream *stream, struct credit *credit)
{
	struct wire *wire = stream->wire;

	*credit = (struct credit){ .counts = stream->counts };
	if (!stream->schema) {
		wire_fail(wire, EBADMSG);
		return;
	}
	credit->account =
		(enum coretally_account)wire_get_up_to(wire, CORETALLY_ACCOUNT_UNATTRIBUTED);
	if (credit->account == CORETALLY_ACCOUNT_TASKS)
		credit->owner = get_owner(wire, &stream->owner);
	credit->core_type = wire_get_up_to(wire, stream->schema->nr_types - 1);
	for (size_t id = 0; id < stream->nr_fields; id++) {
		uint64_t value = wire_get(wire);

		if (id < NR_FIELDS)
			credit->fields[id] = value;
	}
	for (size_t i = 0; i < stream->schema->nr_events; i++) {
		stream->counts[i].raw = wire_get(wire);
		stream->counts[i].enabled_ns = wire_get(wire);
		stream->counts[i].running_ns = wire_get(wire);
	}
}

void put_drops(struct item_stream *stream, const struct drops *drops)
{
	if (!stream->is_extended) {
		wire_put(stream->wire, drops_total(drops));
		return;
	}
	for (enum drop_cause cause = 0; cause < NR_DROP_CAUSES; cause++) {
		if (!drops->by[cause])
			continue;
		wire_put(stream->wire, drops->by[cause]);
		wire_put_string(stream->wire, drop_describe(cause, 0).cause);
	}
	wire_put(stream->wire, 0);
}

struct drops get_drops(struct item_stream *stream)
{
	struct drops drops = { 0 };
	uint64_t count;

	if (!stream->is_extended) {
		drops.by[DROP_UNKNOWN] = wire_get(stream->wire);
		return drops;
	}
	while ((count = wire_get(stream->wire)))
		drops.by[drop_cause_named(wire_get_string(stream->wire))] += count;
	return drops;
}

static void put_span(struct item_stream *stream, const struct history_span *span)
{
	struct wire *wire = stream->wire;

	wire_put(wire, span->schema);
	wire_put_string(wire, span->boot_id);
	wire_put(wire, (uint64_t)span->boot_unix_ns);
	wire_put(wire, span->start_ns);
	wire_put(wire, span->end_ns);
	wire_put(wire, span->lost);
	put_drops(stream, &span->drops);
	wire_put(wire, span->blind_ns);
	wire_put(wire, span->merged);
}

static void get_span(struct item_stream *stream, struct history_span *span)
{
	struct wire *wire = stream->wire;

	span->schema = wire_get(wire);
	span->boot_id = wire_get_string(wire);
	span->boot_unix_ns = (int64_t)wire_get(wire);
	span->start_ns = wire_get(wire);
	span->end_ns = wire_get(wire);
	span->lost = wire_get(wire);
	span->drops = get_drops(stream);
	span->blind_ns = wire_get(wire);
	span->merged = wire_get(wire);
}

void put_item(struct item_stream *stream, const struct history_item *item)
{
	struct wire *wire = stream->wire;

	wire_put(wire, MESSAGE_ITEM);
	wire_put(wire, item->kind);
	switch (item->kind) {
	case ITEM_SCHEMA:
		put_schema(stream, item->schema);
		remember_schema(stream, item->schema);
		break;
	case ITEM_GAP:
		wire_put(wire, (uint64_t)item->gap.since);
		wire_put(wire, (uint64_t)item->gap.until);
		wire_put_string(wire, item->gap.cause);
		break;
	case ITEM_SPAN:
		put_span(stream, &item->span);
		switch_schema(stream, item->span.schema);
		break;
	case ITEM_CREDIT:
		put_credit(stream, &item->credit);
		break;
	case ITEM_ANCESTOR:
		put_owner(wire, item->ancestor);
		break;
	}
}

int get_item(struct item_stream *stream, struct history_item *item)
{
	struct wire *wire = stream->wire;

	item->kind = (enum item_kind)wire_get_up_to(wire, ITEM_ANCESTOR);
	switch (item->kind) {
	case ITEM_SCHEMA:
		item->schema = get_schema(stream);
		break;
	case ITEM_GAP:
		item->gap.since = (int64_t)wire_get(wire);
		item->gap.until = (int64_t)wire_get(wire);
		item->gap.cause = wire_get_string(wire);
		break;
	case ITEM_SPAN:
		get_span(stream, &item->span);
		switch_schema(stream, item->span.schema);
		break;
	case ITEM_CREDIT:
		get_credit(stream, &item->credit);
		break;
	case ITEM_ANCESTOR:
		item->ancestor = get_owner(wire, &stream->owner);
		break;
	}
	return wire->error;
}
