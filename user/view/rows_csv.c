// SPDX-License-Identifier: MIT
/* Rows as CSV. One walk writes the header and the lines, so the two cannot drift apart. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "output/csv.h"
#include "view/figures.h"
#include "view/lines.h"
#include "output/names.h"

struct writer {
	const struct lines *lines;
	struct csv csv;
	bool header;
	bool blank; /* these columns are not this kind of line's */
	const char *prefix;
};

/* Returns whether the caller should write the column's value. */
static bool column(struct writer *writer, const char *name, const char *suffix, bool has_value)
{
	char *title;

	if (writer->header && asprintf(&title, "%s%s%s", writer->prefix, name, suffix) >= 0) {
		csv_text(&writer->csv, title);
		free(title);
	} else if (writer->header || writer->blank || !has_value) {
		csv_text(&writer->csv, NULL);
	} else {
		return true;
	}
	return false;
}

static void number(struct writer *writer, const char *name, const char *suffix, uint64_t value)
{
	if (column(writer, name, suffix, true))
		csv_u64(&writer->csv, value);
}

static void text(struct writer *writer, const char *name, const char *suffix, const char *value)
{
	if (column(writer, name, suffix, true))
		csv_text(&writer->csv, value);
}

static void write_identity(struct writer *writer, const struct coretally_owner *owner)
{
	struct identity_field fields[MAX_IDENTITY_FIELDS];
	size_t count = identity_fields(writer->lines, owner, fields);

	for (const struct identity_field *field = fields; field < fields + count; field++) {
		if (field->kind == FIELD_NUMBER)
			number(writer, field->name, "", field->number);
		else if (field->kind == FIELD_FLAG)
			text(writer, field->name, "", field->number ? "true" : "false");
		else
			text(writer, field->name, "", field->text);
	}
}

static void write_sums(struct writer *writer, const struct coretally_row *row)
{
	const struct lines *lines = writer->lines;
	const struct coretally_metric *metric;

	number(writer, "runtime_ns", "", row->runtime_ns);
	if (lines->summary->has_switches)
		number(writer, "switches", "", row->switches);
	if (lines->summary->has_wait)
		number(writer, "wait_ns", "", row->wait_ns);
	if (lines->summary->has_moves)
		number(writer, "moves", "", row->moves);
	for (size_t i = 0; i < lines->summary->nr_events; i++) {
		const struct coretally_count *count = &row->counts[i];
		const char *key = lines->event_keys[i];

		if (column(writer, key, "", status_has_value(count->status)))
			csv_u64(&writer->csv, count->value);
		text(writer, key, ".status", status_name(count->status));
		number(writer, key, ".raw", count->raw);
		number(writer, key, ".enabled_ns", count->enabled_ns);
		number(writer, key, ".running_ns", count->running_ns);
	}
	for (size_t i = 0; (metric = coretally_snapshot_metric(lines->snapshot, i)); i++) {
		double value = 0;
		enum coretally_status status =
			coretally_snapshot_evaluate(lines->snapshot, row, i, &value);

		if (column(writer, metric->name, "", status_has_value(status)))
			csv_number(&writer->csv, "%.6g", value);
		text(writer, metric->name, ".status", status_name(status));
	}
}

/* A device's count or a metric of the machine. */
struct machine_line {
	const char *event, *metric, *pmu, *unit;
	int cpu;
	struct figure figure;
};

static void write_machine(struct writer *writer, const struct machine_line *line)
{
	writer->prefix = "machine.";
	text(writer, "event", "", line->event);
	text(writer, "pmu", "", line->pmu);
	if (column(writer, "cpu", "", line->event))
		csv_u64(&writer->csv, (uint64_t)line->cpu);
	if (column(writer, "value", "", figure_known(line->figure)))
		csv_number(&writer->csv, "%.15g", line->figure.value);
	text(writer, "unit", "", line->unit);
	text(writer, "status", "", status_name(line->figure.status));
	if (coretally_snapshot_machine_metric(writer->lines->snapshot, 0))
		text(writer, "metric", "", line->metric);
}

/* Either @line or @machine is given, or neither for the header. The other's columns stay empty. */
static void write_line(struct writer *writer, const struct line *line,
		       const struct machine_line *machine)
{
	const struct coretally_snapshot *snapshot = writer->lines->snapshot;
	const struct coretally_summary *summary = writer->lines->summary;
	const struct coretally_row *any_row =
		coretally_snapshot_account(snapshot, 0, CORETALLY_ACCOUNT_TASKS);
	const struct coretally_row *row = line ? line->row : any_row;

	writer->header = !line && !machine;
	writer->blank = false;
	writer->prefix = "";
	text(writer, "kind", "", line ? "row" : "machine");
	if (column(writer, "time", "", true))
		csv_number(&writer->csv, "%" PRIu64 ".%06" PRIu64,
			   summary->unix_time_ns / NS_PER_SEC,
			   summary->unix_time_ns % NS_PER_SEC / NS_PER_US);
	number(writer, "time_ns", "", summary->time_ns);
	number(writer, "interval_ns", "", summary->interval_ns);
	writer->blank = !line;
	write_identity(writer, line ? row->owner : &(struct coretally_owner){ 0 });
	text(writer, "core_type", "", coretally_snapshot_core_type(snapshot, row->core_type)->name);
	write_sums(writer, row);
	if (writer->lines->printer->tree) {
		number(writer, "depth", "", line ? line->depth : 0);
		writer->prefix = "subtree.";
		write_sums(writer, line ? line->subtree : any_row);
	}
	writer->blank = !machine;
	if (summary->nr_device_counts)
		write_machine(writer, machine ?: &(struct machine_line){ 0 });
	csv_end_line(&writer->csv);
}

int lines_print_csv(const struct lines *lines, bool with_header)
{
	struct writer writer = { .lines = lines, .csv.out = lines->printer->out };
	const struct coretally_machine_metric *metric;
	const struct coretally_device_count *device;

	if (!lines->summary->nr_core_types)
		return 0;
	if (with_header)
		write_line(&writer, NULL, NULL);
	for (size_t i = 0; i < lines->count; i++)
		write_line(&writer, &lines->items[i], NULL);
	for (size_t i = 0; (device = coretally_snapshot_device_count(lines->snapshot, i)); i++)
		write_line(&writer, NULL,
			   &(struct machine_line){
				   .event = device->event->name,
				   .pmu = device->pmu,
				   .unit = device->event->unit,
				   .cpu = device->cpu,
				   .figure = { device->count.status,
					       (double)device->count.value * device->event->scale },
			   });
	for (size_t i = 0; (metric = coretally_snapshot_machine_metric(lines->snapshot, i)); i++)
		write_line(&writer, NULL,
			   &(struct machine_line){
				   .metric = metric->name,
				   .pmu = metric->pmu,
				   .unit = metric->unit,
				   .figure = { metric->status, metric->value },
			   });
	return 0;
}
