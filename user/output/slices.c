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
#include "output/value.h"
#include "output/format.h"
#include "output/json.h"
#include "output/names.h"

#define TYPE_COLUMNS 8
#define NAME_COLUMNS 15
#define SUM_COLUMNS 14
#define DELTA_COLUMNS 12
#define MARK_COLUMNS 13

static const char *type_name(const struct slice_printer *printer, const struct coretally_row *row)
{
	return coretally_snapshot_core_type(printer->layout, row->core_type)->name;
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

static void print_table_count(const struct slice_printer *printer, size_t event,
			      const struct coretally_count *count, const struct running_sum *sum)
{
	struct cell total, delta;

	if (status_has_value(count->status))
		snprintf(delta.text, sizeof(delta.text), "%s+%" PRIu64,
			 count->status == CORETALLY_ESTIMATED ? "~" : "", count->value);
	else
		delta = format_count(count, coretally_snapshot_event(printer->layout, event));
	if (sum->has_value)
		snprintf(total.text, sizeof(total.text), "%s%" PRIu64, sum->inexact ? "~" : "",
			 sum->value);
	else
		total = delta;
	fprintf(printer->out, " %*s %*s", sum_columns(printer, event), total.text, DELTA_COLUMNS,
		delta.text);
}

static int print_table_line(const struct slice_printer *printer,
			    const struct coretally_slice *slice, const struct running_sum *sums)
{
	const struct coretally_row *row = slice->row;
	autofree char *name = format_name(row->owner->thread_comm, NAME_COLUMNS);
	autofree char *cmdline = text_printable(row->owner->cmdline ? row->owner->cmdline : "");
	char marks[MARK_COLUMNS + 1];

	if (!name || !cmdline)
		return -ENOMEM;
	fprintf(printer->out, "%7" PRIu64 ".%06" PRIu64 " %6s %3d %-*s %7d %7d %s",
		slice->time_ns / NS_PER_SEC, slice->time_ns % NS_PER_SEC / NS_PER_US,
		format_duration(row->runtime_ns).text, row->owner->cpu, TYPE_COLUMNS,
		format_core_type(printer->layout, row->core_type), row->owner->pid, row->owner->tid,
		name);
	for (size_t i = 0; i < printer->sums.nr_events; i++)
		print_table_count(printer, i, &row->counts[i], &sums[i]);
	snprintf(marks, sizeof(marks), "%s%s", row->moves ? " moved" : "",
		 row->owner->thread_end_ns ? " exited" : "");
	if (*cmdline)
		fprintf(printer->out, "%-*s %s\n", MARK_COLUMNS, marks, cmdline);
	else
		fprintf(printer->out, "%s\n", marks);
	return 0;
}

/* JSON */

static json_t *count_json(const struct coretally_count *count, const struct running_sum *sum)
{
	json_t *object =
		json_pack("{s:o, s:o, s:s}", "delta",
			  status_has_value(count->status) ? json_u64(count->value) : json_null(),
			  "cumulative", sum->has_value ? json_u64(sum->value) : json_null(),
			  "status", status_name(count->status));
	int failed = 0;

	if (count->status == CORETALLY_ESTIMATED)
		failed = json_object_update_new(
			object, json_pack("{s:o, s:o, s:o}", "raw", json_u64(count->raw),
					  "enabled_ns", json_u64(count->enabled_ns), "running_ns",
					  json_u64(count->running_ns)));
	if (sum->has_value && sum->inexact)
		failed |= json_object_set_new(object, "cumulative_estimated", json_true());
	if (failed)
		json_decref(take_ptr(object));
	return object;
}

static int print_json_line(const struct slice_printer *printer, const struct coretally_slice *slice,
			   const struct running_sum *sums)
{
	const struct coretally_row *row = slice->row;
	const struct coretally_owner *owner = row->owner;
	json_t *events = json_object(), *line;

	for (size_t i = 0; events && i < printer->sums.nr_events; i++)
		if (json_object_set_new(events, printer->event_keys[i],
					count_json(&row->counts[i], &sums[i])))
			json_decref(take_ptr(events));
	line = json_pack("{s:s, s:o, s:o, s:i, s:o, s:i, s:i, s:o, s:o, s:b, s:b, s:o}", "kind",
			 "slice", "time_ns", json_u64(slice->time_ns), "duration_ns",
			 json_u64(row->runtime_ns), "cpu", owner->cpu, "core_type",
			 json_text(type_name(printer, row)), "pid", owner->pid, "tid", owner->tid,
			 "comm", json_text(owner->thread_comm), "wait_ns", json_u64(row->wait_ns),
			 "moved", row->moves != 0, "exited", owner->thread_end_ns != 0, "events",
			 events);
	if (printer->cmdline && json_object_set_new(line, "cmdline", json_text(owner->cmdline)))
		json_decref(take_ptr(line));
	return json_print_line(printer->out, line);
}

/* CSV */

static const char *const slice_columns[] = { "duration_ns", "cpu",    "core_type", "pid",
					     "tid",	    "comm",   "wait_ns",   "moved",
					     "exited",	    "cmdline" };
static const char *const event_columns[] = { "delta", "cumulative", "status",
					     "cumulative_estimated" };

static size_t nr_slice_columns(const struct slice_printer *printer)
{
	return ARRAY_SIZE(slice_columns) - !printer->cmdline;
}

static int print_csv_header(const struct slice_printer *printer)
{
	struct csv csv = { .out = printer->out };

	csv_text(&csv, "kind");
	csv_text(&csv, "time_ns");
	for (size_t i = 0; i < nr_slice_columns(printer); i++)
		csv_text(&csv, slice_columns[i]);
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

static void print_csv_count(struct csv *csv, bool known, uint64_t value)
{
	if (known)
		csv_u64(csv, value);
	else
		csv_text(csv, NULL);
}

static int print_csv_line(const struct slice_printer *printer, const struct coretally_slice *slice,
			  const struct running_sum *sums)
{
	const struct coretally_row *row = slice->row;
	const struct coretally_owner *owner = row->owner;
	struct csv csv = { .out = printer->out };

	csv_number(&csv, "slice,%" PRIu64 ",%" PRIu64 ",%d", slice->time_ns, row->runtime_ns,
		   owner->cpu);
	csv_text(&csv, type_name(printer, row));
	csv_number(&csv, "%d,%d", owner->pid, owner->tid);
	csv_text(&csv, owner->thread_comm);
	csv_u64(&csv, row->wait_ns);
	csv_text(&csv, row->moves ? "true" : "false");
	csv_text(&csv, owner->thread_end_ns ? "true" : "false");
	if (printer->cmdline)
		csv_text(&csv, owner->cmdline);
	for (size_t i = 0; i < printer->sums.nr_events; i++) {
		print_csv_count(&csv, status_has_value(row->counts[i].status),
				row->counts[i].value);
		print_csv_count(&csv, sums[i].has_value, sums[i].value);
		csv_text(&csv, status_name(row->counts[i].status));
		csv_text(&csv, sums[i].has_value && sums[i].inexact ? "true" : "false");
	}
	csv_text(&csv, NULL);
	csv_end_line(&csv);
	return 0;
}

static void print_csv_gap(const struct slice_printer *printer, uint64_t time_ns, uint64_t lost)
{
	size_t nr_empty =
		nr_slice_columns(printer) + printer->sums.nr_events * ARRAY_SIZE(event_columns);
	struct csv csv = { .out = printer->out };

	csv_number(&csv, "lost,%" PRIu64, time_ns);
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
	const struct running_sum *sums = slice_sums_add(&printer->sums, slice->row);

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
