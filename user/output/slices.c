// SPDX-License-Identifier: MIT
#include "output/slices.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "output/csv.h"
#include "output/format.h"
#include "output/json.h"
#include "output/names.h"
#include "output/value.h"
#include "tally/fields.h"

#define TYPE_COLUMNS 8
#define NAME_COLUMNS 15
#define SUM_COLUMNS 14
#define DELTA_COLUMNS 12
#define MARK_COLUMNS 13

static const char *type_name(const struct slice_printer *printer, const struct coretally_row *row)
{
	return coretally_snapshot_core_type(printer->layout, row->core_type)->name;
}

/* Within one slice, a count can only say whether the thing happened. */
static bool is_flag(enum field_id id)
{
	return row_fields[id].unit == UNIT_COUNT;
}

/* The table */

static int sum_columns(const struct slice_printer *printer, size_t event)
{
	int length = (int)strlen(printer->event_keys[event]);

	return length > SUM_COLUMNS ? length : SUM_COLUMNS;
}

static void print_table_header(const struct slice_printer *printer)
{
	fprintf(printer->out, "%14s %6s %3s %-*s %7s %7s %-*s", "TIME", "RAN", "CPU", TYPE_COLUMNS,
		"TYPE", "PID", "TID", NAME_COLUMNS, "NAME");
	for (size_t i = 0; i < printer->sums.nr_events; i++)
		fprintf(printer->out, " %*s %*s", SUM_COLUMNS, printer->event_keys[i],
			DELTA_COLUMNS, "change");
	if (printer->cmdline)
		fprintf(printer->out, "%*s COMMAND", MARK_COLUMNS, "");
	fputc('\n', printer->out);
}

static struct cell whole_count(const struct coretally_count *count, const char *sign)
{
	if (!status_has_value(count->status))
		return format_metric(count->status, 0);
	return format_cell("%s%s%" PRIu64, count->status == CORETALLY_ESTIMATED ? "~" : "", sign,
			   count->value);
}

static void print_table_count(const struct slice_printer *printer, size_t event,
			      const struct coretally_count *count,
			      const struct coretally_count *sum)
{
	const struct cell delta = whole_count(count, "+");
	const struct cell total = status_has_value(sum->status) ? whole_count(sum, "") : delta;

	fprintf(printer->out, " %*s %*s", sum_columns(printer, event), total.text, DELTA_COLUMNS,
		delta.text);
}

static int print_table_line(const struct slice_printer *printer,
			    const struct coretally_slice *slice, const struct coretally_count *sums)
{
	const struct coretally_row *row = slice->row;
	autofree char *name = format_name(row->owner->thread_comm, NAME_COLUMNS);
	autofree char *cmdline = text_printable(row->owner->cmdline ? row->owner->cmdline : "");
	struct cell marks = { "" };

	if (!name || !cmdline)
		return -ENOMEM;
	fprintf(printer->out, "%7" PRIu64 ".%06" PRIu64 " %6s %3d %-*s %7d %7d %s",
		slice->time_ns / NS_PER_SEC, slice->time_ns % NS_PER_SEC / NS_PER_US,
		format_duration(row->runtime_ns).text, row->owner->cpu, TYPE_COLUMNS,
		format_core_type(printer->layout, row->core_type), row->owner->pid, row->owner->tid,
		name);
	for (size_t i = 0; i < printer->sums.nr_events; i++)
		print_table_count(printer, i, &row->counts[i], &sums[i]);
	for_each_field(id)
		if (row_fields[id].slice_key && is_flag(id) && row_field(row, id))
			marks = format_cell("%s %s", marks.text, row_fields[id].slice_key);
	if (row->owner->thread_end_ns)
		marks = format_cell("%s exited", marks.text);
	if (*cmdline)
		fprintf(printer->out, "%-*s %s\n", MARK_COLUMNS, marks.text, cmdline);
	else
		fprintf(printer->out, "%s\n", marks.text);
	return 0;
}

/* JSON */

int slice_add_fields(json_t *object, const struct coretally_row *row)
{
	int failed = 0;

	for_each_field(id)
		if (row_fields[id].slice_key)
			failed |=
				json_object_set_new(object, row_fields[id].slice_key,
						    is_flag(id) ? json_boolean(row_field(row, id)) :
								  json_u64(row_field(row, id)));
	return failed;
}

static json_t *value_json(const struct coretally_count *count)
{
	return status_has_value(count->status) ? json_u64(count->value) : json_null();
}

static json_t *count_json(const struct coretally_count *count, const struct coretally_count *sum)
{
	json_t *object = json_pack("{s:o, s:o, s:s}", "delta", value_json(count), "cumulative",
				   value_json(sum), "status", status_name(count->status));
	int failed = 0;

	if (count->status == CORETALLY_ESTIMATED)
		failed = json_object_update_new(
			object, json_pack("{s:o, s:o, s:o}", "raw", json_u64(count->raw),
					  "enabled_ns", json_u64(count->enabled_ns), "running_ns",
					  json_u64(count->running_ns)));
	if (sum->status == CORETALLY_ESTIMATED)
		failed |= json_object_set_new(object, "cumulative_estimated", json_true());
	if (failed)
		json_decref(take_ptr(object));
	return object;
}

static int print_json_line(const struct slice_printer *printer, const struct coretally_slice *slice,
			   const struct coretally_count *sums)
{
	const struct coretally_row *row = slice->row;
	const struct coretally_owner *owner = row->owner;
	json_t *events = json_object(), *line;
	int failed;

	for (size_t i = 0; events && i < printer->sums.nr_events; i++)
		if (json_object_set_new(events, printer->event_keys[i],
					count_json(&row->counts[i], &sums[i])))
			json_decref(take_ptr(events));
	line = json_pack("{s:s, s:o, s:o, s:i, s:o, s:i, s:i, s:o}", "kind", "slice", "time_ns",
			 json_u64(slice->time_ns), "duration_ns", json_u64(row->runtime_ns), "cpu",
			 owner->cpu, "core_type", json_text(type_name(printer, row)), "pid",
			 owner->pid, "tid", owner->tid, "comm", json_text(owner->thread_comm));
	failed = slice_add_fields(line, row);
	failed |= json_object_set_new(line, "exited", json_boolean(owner->thread_end_ns));
	failed |= json_object_set_new(line, "events", events);
	if (printer->cmdline)
		failed |= json_object_set_new(line, "cmdline", json_text(owner->cmdline));
	if (failed)
		json_decref(take_ptr(line));
	return json_print_line(printer->out, line);
}

/* CSV */

static const char *const event_columns[] = { "delta", "cumulative", "status",
					     "cumulative_estimated" };

/* The titles of the columns between time_ns and the events, or empty fields in their place. */
static void print_csv_titles(const struct slice_printer *printer, struct csv *csv, bool blank)
{
	static const char *const first[] = {
		"duration_ns", "cpu", "core_type", "pid", "tid", "comm"
	};

	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		csv_text(csv, blank ? NULL : first[i]);
	for_each_field(id)
		if (row_fields[id].slice_key)
			csv_text(csv, blank ? NULL : row_fields[id].slice_key);
	csv_text(csv, blank ? NULL : "exited");
	if (printer->cmdline)
		csv_text(csv, blank ? NULL : "cmdline");
}

static int print_csv_header(const struct slice_printer *printer)
{
	struct csv csv = { .out = printer->out };

	csv_text(&csv, "kind");
	csv_text(&csv, "time_ns");
	print_csv_titles(printer, &csv, false);
	for (size_t i = 0; i < printer->sums.nr_events; i++) {
		for (size_t part = 0; part < ARRAY_SIZE(event_columns); part++) {
			char *title;

			if (asprintf(&title, "%s.%s", printer->event_keys[i], event_columns[part]) <
			    0)
				return -ENOMEM;
			csv_text(&csv, title);
			free(title);
		}
	}
	csv_text(&csv, "lost");
	csv_end_line(&csv);
	return 0;
}

static void print_csv_count(struct csv *csv, const struct coretally_count *count)
{
	if (status_has_value(count->status))
		csv_u64(csv, count->value);
	else
		csv_text(csv, NULL);
}

static int print_csv_line(const struct slice_printer *printer, const struct coretally_slice *slice,
			  const struct coretally_count *sums)
{
	const struct coretally_row *row = slice->row;
	const struct coretally_owner *owner = row->owner;
	struct csv csv = { .out = printer->out };

	csv_number(&csv, "slice,%" PRIu64 ",%" PRIu64 ",%d", slice->time_ns, row->runtime_ns,
		   owner->cpu);
	csv_text(&csv, type_name(printer, row));
	csv_number(&csv, "%d,%d", owner->pid, owner->tid);
	csv_text(&csv, owner->thread_comm);
	for_each_field(id) {
		if (row_fields[id].slice_key && is_flag(id))
			csv_text(&csv, row_field(row, id) ? "true" : "false");
		else if (row_fields[id].slice_key)
			csv_u64(&csv, row_field(row, id));
	}
	csv_text(&csv, owner->thread_end_ns ? "true" : "false");
	if (printer->cmdline)
		csv_text(&csv, owner->cmdline);
	for (size_t i = 0; i < printer->sums.nr_events; i++) {
		print_csv_count(&csv, &row->counts[i]);
		print_csv_count(&csv, &sums[i]);
		csv_text(&csv, status_name(row->counts[i].status));
		csv_text(&csv, sums[i].status == CORETALLY_ESTIMATED ? "true" : "false");
	}
	csv_text(&csv, NULL);
	csv_end_line(&csv);
	return 0;
}

static void print_csv_gap(const struct slice_printer *printer, uint64_t time_ns, uint64_t lost)
{
	size_t nr_empty = printer->sums.nr_events * ARRAY_SIZE(event_columns);
	struct csv csv = { .out = printer->out };

	csv_number(&csv, "lost,%" PRIu64, time_ns);
	print_csv_titles(printer, &csv, true);
	while (nr_empty--)
		csv_text(&csv, NULL);
	csv_u64(&csv, lost);
	csv_end_line(&csv);
}

int slices_begin(struct slice_printer *printer)
{
	slice_sums_init(&printer->sums, coretally_snapshot_summary(printer->layout)->nr_events,
			printer->per_thread);
	if (event_keys_make(printer->layout, &printer->event_keys))
		return -ENOMEM;
	if (printer->format == FORMAT_TABLE)
		print_table_header(printer);
	return printer->format == FORMAT_CSV ? print_csv_header(printer) : 0;
}

int slices_print(struct slice_printer *printer, const struct coretally_slice *slice)
{
	const struct coretally_count *sums = slice_sums_add(&printer->sums, slice->row);

	if (!sums)
		return -ENOMEM;
	if (printer->format == FORMAT_JSON)
		return print_json_line(printer, slice, sums);
	if (printer->format == FORMAT_CSV)
		return print_csv_line(printer, slice, sums);
	return print_table_line(printer, slice, sums);
}

int slices_print_gap(struct slice_printer *printer, uint64_t time_ns, uint64_t lost)
{
	if (printer->format == FORMAT_JSON)
		return json_print_line(printer->out,
				       json_pack("{s:s, s:o, s:o}", "kind", "lost", "time_ns",
						 json_u64(time_ns), "lost", json_u64(lost)));
	if (printer->format == FORMAT_CSV)
		print_csv_gap(printer, time_ns, lost);
	else
		fprintf(printer->out, "-- %" PRIu64 " slices are missing above this line --\n",
			lost);
	return 0;
}

void slices_end(struct slice_printer *printer)
{
	slice_sums_clear(&printer->sums);
	event_keys_free(take_ptr(printer->event_keys));
}
