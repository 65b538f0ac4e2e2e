// SPDX-License-Identifier: MIT
/* Rows as CSV. One walk writes the header and the lines, so the two cannot drift apart. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "output/csv.h"
#include "output/names.h"
#include "view/formats.h"

struct writer {
	const struct listing *listing;
	struct csv csv;
	bool header;
	bool blank; /* these columns are not this kind of line's */
	const char *prefix;
};

/* Returns whether the caller should write the column's value. */
static bool field(struct writer *writer, const char *name, const char *suffix, bool has_value)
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
	if (field(writer, name, suffix, true))
		csv_u64(&writer->csv, value);
}

static void text(struct writer *writer, const char *name, const char *suffix, const char *value)
{
	if (field(writer, name, suffix, true))
		csv_text(&writer->csv, value);
}

static void write_count(struct writer *writer, const char *key, const struct coretally_count *count)
{
	if (field(writer, key, "", status_has_value(count->status)))
		csv_u64(&writer->csv, count->value);
	text(writer, key, ".status", status_name(count->status));
	number(writer, key, ".raw", count->raw);
	number(writer, key, ".enabled_ns", count->enabled_ns);
	number(writer, key, ".running_ns", count->running_ns);
}

static void write_value(struct writer *writer, const struct column_info *info, struct value value)
{
	if (field(writer, info->key, "", value_known(value))) {
		if (info->format == AS_FLAG)
			csv_text(&writer->csv, value.integer ? "true" : "false");
		else if (column_format_is_real(info->format))
			csv_number(&writer->csv, "%.6g", value.number);
		else
			csv_u64(&writer->csv, value.integer);
	}
	if (info->format == AS_METRIC)
		text(writer, info->key, ".status", status_name(value.status));
}

static void write_columns(struct writer *writer, struct entry entry, size_t nth, bool of_subtree)
{
	const struct listing *listing = writer->listing;
	const struct coretally_row *row = &entry.rows[nth];
	struct cell room;

	for (size_t i = 0; i < listing->columns.count; i++) {
		const struct column column =
			column_on_type(listing->columns.items[i], row->core_type);
		const struct column_info info = listing_column(listing, column);

		if (of_subtree && !column_is_in_subtree(column))
			continue;
		if (info.format == AS_TEXT)
			text(writer, info.key, "", column_text(entry, column, &room));
		else if (info.format == AS_EVENT)
			write_count(writer, info.key, &row->counts[column.index]);
		else
			write_value(writer, &info, column_value(entry, column));
	}
}

/* A device's count or a metric of the machine. */
struct machine_line {
	const char *event, *metric, *pmu, *unit;
	int cpu;
	struct value value;
};

static void write_machine(struct writer *writer, const struct machine_line *line)
{
	writer->prefix = "machine.";
	text(writer, "event", "", line->event);
	text(writer, "pmu", "", line->pmu);
	if (field(writer, "cpu", "", line->event))
		csv_u64(&writer->csv, (uint64_t)line->cpu);
	if (field(writer, "value", "", value_known(line->value)))
		csv_number(&writer->csv, "%.15g", line->value.number);
	text(writer, "unit", "", line->unit);
	text(writer, "status", "", status_name(line->value.status));
	if (coretally_snapshot_machine_metric(writer->listing->snapshot, 0))
		text(writer, "metric", "", line->metric);
}

/* Row @nth of @entry, or @machine, or with neither the header. The other's columns stay empty. */
static void write_line(struct writer *writer, const struct entry *entry, size_t nth,
		       const struct machine_line *machine)
{
	const struct coretally_snapshot *snapshot = writer->listing->snapshot;
	const struct coretally_summary *summary = writer->listing->summary;
	struct coretally_row any_row =
		*coretally_snapshot_account(snapshot, 0, CORETALLY_ACCOUNT_TASKS);
	const struct entry shown =
		entry ? *entry :
			(struct entry){ .snapshot = snapshot, .rows = &any_row, .nr_rows = 1 };

	any_row.owner = &(struct coretally_owner){ 0 };
	writer->header = !entry && !machine;
	writer->blank = false;
	writer->prefix = "";
	text(writer, "kind", "", entry ? "row" : "machine");
	if (field(writer, "time", "", true))
		csv_number(&writer->csv, "%" PRIu64 ".%06" PRIu64,
			   summary->unix_time_ns / NS_PER_SEC,
			   summary->unix_time_ns % NS_PER_SEC / NS_PER_US);
	number(writer, "time_ns", "", summary->time_ns);
	number(writer, "interval_ns", "", summary->interval_ns);
	writer->blank = !entry;
	write_columns(writer, entry_alone(shown), nth, false);
	if (writer->listing->printer->tree) {
		number(writer, "depth", "", shown.depth);
		writer->prefix = "subtree.";
		write_columns(writer, shown, nth, true);
	}
	writer->blank = !machine;
	if (summary->nr_device_counts)
		write_machine(writer, machine ?: &(struct machine_line){ 0 });
	csv_end_line(&writer->csv);
}

int listing_print_csv(const struct listing *listing)
{
	struct writer writer = { .listing = listing, .csv.out = listing->printer->out };
	const struct coretally_machine_metric *metric;
	const struct coretally_device_count *device;

	if (!listing->summary->nr_core_types)
		return 0;
	if (!listing->printer->printed_header)
		write_line(&writer, NULL, 0, NULL);
	for (size_t i = 0; i < listing->entries.count; i++)
		for (size_t nth = 0; nth < listing->entries.items[i].nr_rows; nth++)
			write_line(&writer, &listing->entries.items[i], nth, NULL);
	for (size_t i = 0; (device = coretally_snapshot_device_count(listing->snapshot, i)); i++)
		write_line(&writer, NULL, 0,
			   &(struct machine_line){
				   .event = device->event->name,
				   .pmu = device->pmu,
				   .unit = device->event->unit,
				   .cpu = device->cpu,
				   .value = value_of_count(&device->count, device->event),
			   });
	for (size_t i = 0; (metric = coretally_snapshot_machine_metric(listing->snapshot, i)); i++)
		write_line(&writer, NULL, 0,
			   &(struct machine_line){
				   .metric = metric->name,
				   .pmu = metric->pmu,
				   .unit = metric->unit,
				   .value = { .status = metric->status, .number = metric->value },
			   });
	return 0;
}
