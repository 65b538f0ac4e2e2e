// SPDX-License-Identifier: MIT
/* Rows, machine rows and the balance sheet as JSON Lines. */
#include <errno.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "output/json.h"
#include "output/names.h"
#include "view/formats.h"

/* Remembers whether any step ran out of memory, so that no line goes out with a field missing. */
struct writer {
	const struct listing *listing;
	bool failed;
};

static json_t *put(struct writer *writer, json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) == 0)
		return value;
	writer->failed = true;
	return NULL;
}

static json_t *put_named(struct writer *writer, json_t *object, const char *bytes, json_t *value)
{
	autofree char *key = text_utf8(bytes);

	return put(writer, object, key, value);
}

static json_t *start_line(struct writer *writer, const char *kind)
{
	const struct coretally_summary *summary = writer->listing->summary;
	uint64_t microseconds = summary->unix_time_ns / NS_PER_US;
	json_t *line = json_object();

	put(writer, line, "kind", json_string(kind));
	put(writer, line, "time", json_real((double)microseconds / 1e6));
	put(writer, line, "time_ns", json_u64(summary->time_ns));
	put(writer, line, "interval_ns", json_u64(summary->interval_ns));
	return line;
}

static int end_line(struct writer *writer, json_t *line)
{
	if (!writer->failed)
		return json_print_line(writer->listing->printer->out, line);
	json_decref(line);
	return -ENOMEM;
}

static void put_count(struct writer *writer, json_t *object, const struct coretally_count *count,
		      json_t *value)
{
	put(writer, object, "status", json_string(status_name(count->status)));
	if (!status_has_value(count->status)) {
		json_decref(value);
		value = json_null();
	}
	put(writer, object, "value", value);
	put(writer, object, "raw", json_u64(count->raw));
	put(writer, object, "enabled_ns", json_u64(count->enabled_ns));
	put(writer, object, "running_ns", json_u64(count->running_ns));
}

static void put_scale(struct writer *writer, json_t *object, const struct coretally_event *event)
{
	if (!*event->unit && event->scale == 1)
		return;
	put(writer, object, "scale", json_real(event->scale));
	put(writer, object, "unit", json_text(event->unit));
}

static void put_metric(struct writer *writer, json_t *object, struct value value, const char *unit)
{
	put(writer, object, "status", json_string(status_name(value.status)));
	put(writer, object, "value", value_known(value) ? json_real(value.number) : json_null());
	if (unit)
		put(writer, object, "unit", json_text(unit));
}

static json_t *plain_json(struct entry entry, struct column column, enum column_format format)
{
	struct value value;
	struct cell room;

	if (format == AS_TEXT)
		return json_text(column_text(entry, column, &room));
	value = column_value(entry, column);
	if (!value_known(value))
		return json_null();
	if (column_format_is_real(format))
		return json_real(value.number);
	return format == AS_FLAG ? json_boolean(value.integer) : json_u64(value.integer);
}

/* Events and metrics go into objects of their own, after the other columns. */
static void put_columns(struct writer *writer, json_t *object, struct entry entry,
			const struct coretally_row *row, bool of_subtree)
{
	const struct listing *listing = writer->listing;
	json_t *events = json_object(), *metrics = json_object();

	for (size_t i = 0; i < listing->columns.count; i++) {
		const struct column column =
			column_on_type(listing->columns.items[i], row->core_type);
		const struct column_info info = listing_column(listing, column);

		if (info.format == AS_EVENT) {
			const struct coretally_count *count = &row->counts[column.index];
			json_t *event = put_named(writer, events, info.key, json_object());

			put_count(writer, event, count, json_u64(count->value));
			put_scale(writer, event,
				  coretally_snapshot_event(listing->snapshot, column.index));
		} else if (info.format == AS_METRIC) {
			const char *unit =
				coretally_snapshot_metric(listing->snapshot, column.index)->unit;

			put_metric(writer, put_named(writer, metrics, info.key, json_object()),
				   column_value(entry, column), *unit ? unit : NULL);
		} else if (!of_subtree || column_is_in_subtree(column)) {
			put(writer, object, info.key, plain_json(entry, column, info.format));
		}
	}
	put(writer, object, "events", events);
	put(writer, object, "metrics", metrics);
}

static int print_entry(struct writer *writer, struct entry entry)
{
	const struct entry alone = entry_alone(entry);
	int ret = 0;

	for (size_t i = 0; !ret && i < entry.nr_rows; i++) {
		json_t *object = start_line(writer, "row");

		put_columns(writer, object, alone, &alone.rows[i], false);
		if (entry.own_rows) {
			put(writer, object, "depth", json_u64(entry.depth));
			put_columns(writer, put(writer, object, "subtree", json_object()), entry,
				    &entry.rows[i], true);
		}
		ret = end_line(writer, object);
	}
	return ret;
}

static int print_device(struct writer *writer, const struct coretally_device_count *device)
{
	json_t *object = start_line(writer, "machine");

	put(writer, object, "event", json_text(device->event->name));
	put(writer, object, "pmu", json_text(device->pmu));
	put(writer, object, "cpu", json_integer(device->cpu));
	put(writer, object, "snapshot", json_boolean(device->is_snapshot));
	put_count(writer, object, &device->count,
		  json_real(value_of_count(&device->count, device->event).number));
	put(writer, object, "unit", json_text(device->event->unit));
	return end_line(writer, object);
}

static int print_machine_metric(struct writer *writer,
				const struct coretally_machine_metric *metric)
{
	json_t *object = start_line(writer, "machine");

	put(writer, object, "metric", json_text(metric->name));
	put(writer, object, "pmu", metric->pmu ? json_text(metric->pmu) : json_null());
	put_metric(writer, object,
		   (struct value){ .status = metric->status, .number = metric->value },
		   metric->unit);
	return end_line(writer, object);
}

static void put_balance(struct writer *writer, json_t *object, size_t type)
{
	const struct listing *listing = writer->listing;
	const struct coretally_row *total = coretally_snapshot_account(listing->snapshot, type,
								       CORETALLY_ACCOUNT_TOTAL),
				   *row;
	json_t *runtime = put(writer, object, "runtime_ns", json_object());
	json_t *events = put(writer, object, "events", json_object());

	for (enum coretally_account account = 0;
	     (row = coretally_snapshot_account(listing->snapshot, type, account)); account++)
		put(writer, runtime, account_name(account), json_u64(row->runtime_ns));
	for (size_t i = 0; i < listing->summary->nr_events; i++) {
		json_t *balance = put_named(writer, events, listing->event_keys[i], json_object());

		for (enum coretally_account account = 0;
		     (row = coretally_snapshot_account(listing->snapshot, type, account));
		     account++)
			put(writer, balance, account_name(account), json_u64(row->counts[i].raw));
		put(writer, balance, "status", json_string(status_name(total->counts[i].status)));
	}
}

static int print_summary(struct writer *writer)
{
	const struct listing *listing = writer->listing;
	json_t *object = start_line(writer, "summary"), *types, *causes;
	const struct coretally_drop *drop;
	const struct coretally_core_type *type;

	put(writer, object, "lost", json_u64(listing->summary->lost));
	put(writer, object, "dropped", json_u64(listing->summary->dropped));
	causes = put(writer, object, "dropped_by", json_object());
	for (size_t i = 0; (drop = coretally_snapshot_drop(listing->snapshot, i)); i++)
		put(writer, causes, drop->cause, json_u64(drop->count));
	types = put(writer, object, "core_types", json_object());
	for (size_t i = 0; (type = coretally_snapshot_core_type(listing->snapshot, i)); i++) {
		json_t *entry;

		if (!*type->cpus && !type->blind_ns &&
		    !coretally_snapshot_account(listing->snapshot, i, CORETALLY_ACCOUNT_TOTAL)
			     ->runtime_ns)
			continue;
		entry = put_named(writer, types, type->name, json_object());
		put(writer, entry, "cpus", json_string(type->cpus));
		put(writer, entry, "blind_ns", json_u64(type->blind_ns));
		put_balance(writer, entry, i);
	}
	return end_line(writer, object);
}

int listing_print_json(const struct listing *listing)
{
	const struct coretally_machine_metric *metric;
	const struct coretally_device_count *device;
	struct writer writer = { .listing = listing };
	int ret = 0;

	for (size_t i = 0; !ret && i < listing->entries.count; i++)
		ret = print_entry(&writer, listing->entries.items[i]);
	for (size_t i = 0; !ret && (device = coretally_snapshot_device_count(listing->snapshot, i));
	     i++)
		ret = print_device(&writer, device);
	for (size_t i = 0;
	     !ret && (metric = coretally_snapshot_machine_metric(listing->snapshot, i)); i++)
		ret = print_machine_metric(&writer, metric);
	return ret || listing->printer->no_balance ? ret : print_summary(&writer);
}
