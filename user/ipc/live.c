// SPDX-License-Identifier: MIT
#include "ipc/live.h"

#include "base/cleanup.h"

static void put_row(struct item_stream *stream, const struct coretally_row *row,
		    enum coretally_account account)
{
	struct raw_count counts[HISTORY_MAX_EVENTS];
	struct history_item item = { ITEM_CREDIT, .credit = credit_of_row(
							  row, stream->schema->nr_events, counts) };

	item.credit.account = account;
	put_item(stream, &item);
}

static void put_device(struct wire *wire, const struct coretally_device_count *device)
{
	wire_put(wire, MESSAGE_DEVICE);
	wire_put_string(wire, device->event->name);
	wire_put_string(wire, device->event->unit);
	wire_put_real(wire, device->event->scale);
	wire_put_string(wire, device->pmu);
	wire_put(wire, (uint32_t)device->cpu);
	wire_put(wire, device->is_snapshot);
	wire_put(wire, device->count.status);
	wire_put(wire, device->count.value);
	wire_put(wire, device->count.raw);
	wire_put(wire, device->count.enabled_ns);
	wire_put(wire, device->count.running_ns);
}

static void add_device(struct live_sum *sum, struct wire *wire)
{
	struct coretally_event event = { .name = wire_get_string(wire) };
	struct coretally_device_count device = { .event = &event };

	event.unit = wire_get_string(wire);
	event.scale = wire_get_real(wire);
	device.pmu = wire_get_string(wire);
	device.cpu = (int)wire_get(wire);
	device.is_snapshot = wire_get(wire);
	device.count.status = (enum coretally_status)wire_get_up_to(wire, CORETALLY_UNSUPPORTED);
	device.count.value = wire_get(wire);
	device.count.raw = wire_get(wire);
	device.count.enabled_ns = wire_get(wire);
	device.count.running_ns = wire_get(wire);
	if (!wire->error && tally_add_device(sum->tally, &device))
		wire_fail(wire, ENOMEM);
}

static void put_summary(struct item_stream *stream, const struct coretally_snapshot *snapshot)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	struct wire *wire = stream->wire;

	wire_put(wire, MESSAGE_SNAPSHOT);
	wire_put(wire, summary->time_ns);
	wire_put(wire, summary->unix_time_ns);
	wire_put(wire, summary->interval_ns);
	wire_put(wire, summary->lost);
	put_drops(stream, snapshot_drops(snapshot));
	for (size_t i = 0; i < summary->nr_core_types; i++) {
		wire_put(wire, coretally_snapshot_core_type(snapshot, i)->blind_ns);
		wire_put_string(wire, coretally_snapshot_core_type(snapshot, i)->cpus);
	}
}

static void add_summary(struct live_sum *sum, struct item_stream *stream)
{
	struct tally_span *span = tally_span(sum->tally);
	struct wire *wire = stream->wire;
	struct drops drops;

	sum->time_ns = wire_get(wire);
	sum->unix_time_ns = wire_get(wire);
	span->interval_ns += wire_get(wire);
	span->lost += wire_get(wire);
	drops = get_drops(stream);
	drops_add(&span->drops, &drops);
	for (size_t i = 0; i < sum->nr_types; i++) {
		struct cpuset cpus;

		span->types[i].blind_ns += wire_get(wire);
		if (cpuset_parse(wire_get_string(wire), &cpus, NULL))
			wire_fail(wire, EBADMSG);
		else
			cpuset_unite(&span->types[i].cpus, &cpus);
	}
}

/* Totals and devices would tell what the others did, so the total is of these rows alone. */
static void put_own_rows(struct item_stream *stream, const struct coretally_snapshot *snapshot,
			 uid_t viewer)
{
	const struct coretally_row *row;

	for (size_t i = 0; (row = coretally_snapshot_row(snapshot, i)); i++) {
		if (row->owner->uid != viewer)
			continue;
		put_row(stream, row, CORETALLY_ACCOUNT_TASKS);
		put_row(stream, row, CORETALLY_ACCOUNT_TOTAL);
	}
}

void put_snapshot(struct item_stream *stream, const struct coretally_snapshot *snapshot,
		  uid_t viewer)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	struct schema *schema = snapshot_schema(snapshot);

	if (!stream->schema || !schema_same_columns(stream->schema, schema))
		put_item(stream, &(struct history_item){ ITEM_SCHEMA, .schema = schema });
	if (stream->wire->error)
		return;
	put_summary(stream, snapshot);
	if (viewer != 0) {
		put_own_rows(stream, snapshot, viewer);
		return;
	}
	for (size_t i = 0; i < summary->nr_rows; i++)
		put_row(stream, coretally_snapshot_row(snapshot, i), CORETALLY_ACCOUNT_TASKS);
	for (size_t type = 0; type < summary->nr_core_types; type++)
		for (enum coretally_account account = 0; account <= CORETALLY_ACCOUNT_UNATTRIBUTED;
		     account++)
			if (account != CORETALLY_ACCOUNT_TASKS)
				put_row(stream, coretally_snapshot_account(snapshot, type, account),
					account);
	for (size_t i = 0; i < summary->nr_device_counts; i++)
		if (!coretally_snapshot_device_count(snapshot, i)->repeat)
			put_device(stream->wire, coretally_snapshot_device_count(snapshot, i));
}

static void add_item(struct live_sum *sum, struct item_stream *stream)
{
	struct history_item item;

	if (get_item(stream, &item))
		return;
	if (item.kind == ITEM_SCHEMA) {
		tally_free(take_ptr(sum->tally));
		if (!schema_add_builtin_metrics(item.schema))
			sum->tally = tally_new(item.schema, CORETALLY_BY_PART);
		sum->nr_types = item.schema->nr_types;
		if (!sum->tally)
			wire_fail(stream->wire, ENOMEM);
	} else if (item.kind == ITEM_CREDIT) {
		if (item.credit.account == CORETALLY_ACCOUNT_TASKS &&
		    !live_targets_have(sum->targets, item.credit.owner))
			item.credit.account = CORETALLY_ACCOUNT_FILTERED;
		tally_add(sum->tally, &item.credit);
	} else {
		wire_fail(stream->wire, EBADMSG);
	}
}

void live_sum_add(struct live_sum *sum, struct item_stream *stream, enum message message)
{
	if (message == MESSAGE_ITEM)
		add_item(sum, stream);
	else if (sum->tally && message == MESSAGE_SNAPSHOT)
		add_summary(sum, stream);
	else if (sum->tally && message == MESSAGE_DEVICE)
		add_device(sum, stream->wire);
	else
		wire_fail(stream->wire, EBADMSG);
}
