// SPDX-License-Identifier: MIT
/* Rows, machine rows and the balance sheet as JSON Lines. */
#include <errno.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "view/figures.h"
#include "output/json.h"
#include "view/lines.h"
#include "output/names.h"

/* Remembers whether any step ran out of memory, so that no line goes out with a field missing. */
struct writer {
	const struct lines *lines;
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
	const struct coretally_summary *summary = writer->lines->summary;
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
		return json_print_line(writer->lines->printer->out, line);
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

static void put_metrics(struct writer *writer, json_t *object, const struct coretally_row *row)
{
	const struct coretally_snapshot *snapshot = writer->lines->snapshot;
	json_t *metrics = put(writer, object, "metrics", json_object());
	const struct coretally_metric *metric;

	for (size_t i = 0; (metric = coretally_snapshot_metric(snapshot, i)); i++) {
		json_t *entry = put_named(writer, metrics, metric->name, json_object());
		double value;
		enum coretally_status status =
			coretally_snapshot_evaluate(snapshot, row, i, &value);

		put(writer, entry, "status", json_string(status_name(status)));
		put(writer, entry, "value",
		    status_has_value(status) ? json_real(value) : json_null());
		if (*metric->unit)
			put(writer, entry, "unit", json_text(metric->unit));
	}
}

static void put_sums(struct writer *writer, json_t *object, const struct coretally_row *row)
{
	const struct lines *lines = writer->lines;
	json_t *events;

	put(writer, object, "runtime_ns", json_u64(row->runtime_ns));
	if (lines->summary->has_switches)
		put(writer, object, "switches", json_u64(row->switches));
	if (lines->summary->has_wait)
		put(writer, object, "wait_ns", json_u64(row->wait_ns));
	if (lines->summary->has_moves)
		put(writer, object, "moves", json_u64(row->moves));
	events = put(writer, object, "events", json_object());
	for (size_t i = 0; i < lines->summary->nr_events; i++) {
		json_t *entry = put_named(writer, events, lines->event_keys[i], json_object());

		put_count(writer, entry, &row->counts[i], json_u64(row->counts[i].value));
		put_scale(writer, entry, coretally_snapshot_event(lines->snapshot, i));
	}
	put_metrics(writer, object, row);
}

static json_t *field_value(const struct identity_field *field)
{
	switch (field->kind) {
	case FIELD_NUMBER:
		return json_u64(field->number);
	case FIELD_TEXT:
		return json_text(field->text);
	case FIELD_FLAG:
		return json_boolean(field->number);
	default:
		return json_null();
	}
}

static int print_row(struct writer *writer, const struct line *line)
{
	struct identity_field fields[MAX_IDENTITY_FIELDS];
	size_t nr_fields = identity_fields(writer->lines, line->row->owner, fields);
	json_t *object = start_line(writer, "row");

	for (size_t i = 0; i < nr_fields; i++)
		put(writer, object, fields[i].name, field_value(&fields[i]));
	put(writer, object, "core_type",
	    json_text(coretally_snapshot_core_type(writer->lines->snapshot, line->row->core_type)
			      ->name));
	put_sums(writer, object, line->row);
	if (line->subtree) {
		put(writer, object, "depth", json_u64(line->depth));
		put_sums(writer, put(writer, object, "subtree", json_object()), line->subtree);
	}
	return end_line(writer, object);
}

static int print_device(struct writer *writer, const struct coretally_device_count *device)
{
	json_t *object = start_line(writer, "machine");

	put(writer, object, "event", json_text(device->event->name));
	put(writer, object, "pmu", json_text(device->pmu));
	put(writer, object, "cpu", json_integer(device->cpu));
	put(writer, object, "snapshot", json_boolean(device->is_snapshot));
	put_count(writer, object, &device->count,
		  json_real((double)device->count.value * device->event->scale));
	put(writer, object, "unit", json_text(device->event->unit));
	return end_line(writer, object);
}

static int print_machine_metric(struct writer *writer,
				const struct coretally_machine_metric *metric)
{
	json_t *object = start_line(writer, "machine");

	put(writer, object, "metric", json_text(metric->name));
	put(writer, object, "pmu", metric->pmu ? json_text(metric->pmu) : json_null());
	put(writer, object, "status", json_string(status_name(metric->status)));
	put(writer, object, "value",
	    status_has_value(metric->status) ? json_real(metric->value) : json_null());
	put(writer, object, "unit", json_text(metric->unit));
	return end_line(writer, object);
}

static void put_balance(struct writer *writer, json_t *object, size_t type)
{
	const struct lines *lines = writer->lines;
	const struct coretally_row *total = coretally_snapshot_account(lines->snapshot, type,
								       CORETALLY_ACCOUNT_TOTAL),
				   *row;
	json_t *runtime = put(writer, object, "runtime_ns", json_object());
	json_t *events = put(writer, object, "events", json_object());

	for (enum coretally_account account = 0;
	     (row = coretally_snapshot_account(lines->snapshot, type, account)); account++)
		put(writer, runtime, account_name(account), json_u64(row->runtime_ns));
	for (size_t i = 0; i < lines->summary->nr_events; i++) {
		json_t *sheet = put_named(writer, events, lines->event_keys[i], json_object());

		for (enum coretally_account account = 0;
		     (row = coretally_snapshot_account(lines->snapshot, type, account)); account++)
			put(writer, sheet, account_name(account), json_u64(row->counts[i].raw));
		put(writer, sheet, "status", json_string(status_name(total->counts[i].status)));
	}
}

static int print_summary(struct writer *writer)
{
	const struct lines *lines = writer->lines;
	json_t *object = start_line(writer, "summary"), *types, *causes;
	const struct coretally_drop *drop;
	const struct coretally_core_type *type;

	put(writer, object, "lost", json_u64(lines->summary->lost));
	put(writer, object, "dropped", json_u64(lines->summary->dropped));
	causes = put(writer, object, "dropped_by", json_object());
	for (size_t i = 0; (drop = coretally_snapshot_drop(lines->snapshot, i)); i++)
		put(writer, causes, drop->cause, json_u64(drop->count));
	types = put(writer, object, "core_types", json_object());
	for (size_t i = 0; (type = coretally_snapshot_core_type(lines->snapshot, i)); i++) {
		json_t *entry;

		if (!*type->cpus && !type->blind_ns &&
		    !coretally_snapshot_account(lines->snapshot, i, CORETALLY_ACCOUNT_TOTAL)
			     ->runtime_ns)
			continue;
		entry = put_named(writer, types, type->name, json_object());
		put(writer, entry, "cpus", json_string(type->cpus));
		put(writer, entry, "blind_ns", json_u64(type->blind_ns));
		put_balance(writer, entry, i);
	}
	return end_line(writer, object);
}

int lines_print_json(const struct lines *lines)
{
	const struct coretally_machine_metric *metric;
	const struct coretally_device_count *device;
	struct writer writer = { .lines = lines };
	int ret = 0;

	for (size_t i = 0; !ret && i < lines->count; i++)
		ret = print_row(&writer, &lines->items[i]);
	for (size_t i = 0; !ret && (device = coretally_snapshot_device_count(lines->snapshot, i));
	     i++)
		ret = print_device(&writer, device);
	for (size_t i = 0; !ret && (metric = coretally_snapshot_machine_metric(lines->snapshot, i));
	     i++)
		ret = print_machine_metric(&writer, metric);
	return ret || lines->printer->no_balance ? ret : print_summary(&writer);
}
