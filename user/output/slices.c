// SPDX-License-Identifier: MIT
#include "output/slices.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "tally/tally.h"

#define TYPE_COLUMNS 8
#define NAME_COLUMNS 15
#define SUM_COLUMNS 14
#define DELTA_COLUMNS 12
#define MARK_COLUMNS 13

/* Within one slice, a count can only say whether the thing happened. */
static bool is_flag(enum field_id id)
{
	return row_fields[id].unit == UNIT_COUNT;
}

/* The table */

static void print_table_header(const struct slice_printer *printer)
{
	fprintf(printer->out, "%14s %6s %3s %-*s %7s %7s %-*s", "TIME", "RAN", "CPU", TYPE_COLUMNS,
		"TYPE", "PID", "TID", NAME_COLUMNS, "NAME");
	for (size_t i = 0; i < printer->sums.nr_events; i++)
		fprintf(printer->out, " %*s %*s", SUM_COLUMNS,
			snapshot_event_key(printer->layout, i), DELTA_COLUMNS, "change");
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
	const int width = (int)strlen(snapshot_event_key(printer->layout, event));
	const struct cell delta = whole_count(count, "+");
	const struct cell total = status_has_value(sum->status) ? whole_count(sum, "") : delta;

	fprintf(printer->out, " %*s %*s", MAX(width, SUM_COLUMNS), total.text, DELTA_COLUMNS,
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

/* JSON and CSV */

void slice_record_fields(struct record *record, const struct coretally_row *row)
{
	for_each_field(id) {
		if (row_fields[id].slice_key && is_flag(id))
			record_flag(record, row_fields[id].slice_key, row_field(row, id));
		else if (row_fields[id].slice_key)
			record_u64(record, row_fields[id].slice_key, row_field(row, id));
	}
}

static void put_count(struct record *record, const struct coretally_count *count,
		      const struct coretally_count *sum)
{
	record_integer(record, "delta", (struct value){ count->status, .integer = count->value });
	record_integer(record, "cumulative", (struct value){ sum->status, .integer = sum->value });
	record_text(record, "status", status_name(count->status));
	if (!record->csv && count->status == CORETALLY_ESTIMATED)
		record_raw_count(record, count);
	if (record->csv || sum->status == CORETALLY_ESTIMATED)
		record_flag(record, "cumulative_estimated", sum->status == CORETALLY_ESTIMATED);
}

static void put_slice(struct record *record, const struct slice_printer *printer,
		      const struct coretally_row *row, const struct coretally_count *sums)
{
	const struct coretally_owner *owner = row->owner;

	record_u64(record, "duration_ns", row->runtime_ns);
	record_u64(record, "cpu", (uint64_t)owner->cpu);
	record_text(record, "core_type",
		    coretally_snapshot_core_type(printer->layout, row->core_type)->name);
	record_u64(record, "pid", (uint64_t)owner->pid);
	record_u64(record, "tid", (uint64_t)owner->tid);
	record_text(record, "comm", owner->thread_comm);
	slice_record_fields(record, row);
	record_flag(record, "exited", owner->thread_end_ns);
	if (printer->cmdline && record->csv)
		record_text(record, "cmdline", owner->cmdline);
	record_enter_json(record, "events");
	for (size_t i = 0; i < printer->sums.nr_events; i++) {
		record_enter(record, snapshot_event_key(printer->layout, i));
		put_count(record, &row->counts[i], &sums[i]);
		record_leave(record);
	}
	record_leave(record);
	if (printer->cmdline && !record->csv)
		record_text(record, "cmdline", owner->cmdline);
}

/* In CSV a slice's columns are on every line, so this walks them for a row that is not shown. */
static int print_lost(const struct slice_printer *printer, uint64_t time_ns, uint64_t lost,
		      bool header)
{
	struct record record = { printer->out, printer->format == FORMAT_CSV, header };
	struct coretally_row row =
		*coretally_snapshot_account(printer->layout, 0, CORETALLY_ACCOUNT_TASKS);

	row.owner = &(struct coretally_owner){ 0 };
	record_text(&record, "kind", "lost");
	record_u64(&record, "time_ns", time_ns);
	record.blank = true;
	if (record.csv)
		put_slice(&record, printer, &row, row.counts);
	record.blank = false;
	record_u64(&record, "lost", lost);
	return record_end(&record);
}

int slices_begin(struct slice_printer *printer)
{
	slice_sums_init(&printer->sums, coretally_snapshot_summary(printer->layout)->nr_events,
			printer->per_thread);
	if (printer->format == FORMAT_TABLE)
		print_table_header(printer);
	return printer->format == FORMAT_CSV ? print_lost(printer, 0, 0, true) : 0;
}

int slices_print(struct slice_printer *printer, const struct coretally_slice *slice)
{
	const struct coretally_count *sums = slice_sums_add(&printer->sums, slice->row);
	struct record record = { printer->out, printer->format == FORMAT_CSV };

	if (!sums)
		return -ENOMEM;
	if (printer->format == FORMAT_TABLE)
		return print_table_line(printer, slice, sums);
	record_text(&record, "kind", "slice");
	record_u64(&record, "time_ns", slice->time_ns);
	put_slice(&record, printer, slice->row, sums);
	if (record.csv)
		record_text(&record, "lost", NULL);
	return record_end(&record);
}

int slices_print_gap(struct slice_printer *printer, uint64_t time_ns, uint64_t lost)
{
	if (printer->format != FORMAT_TABLE)
		return print_lost(printer, time_ns, lost, false);
	fprintf(printer->out, "-- %" PRIu64 " slices are missing above this line --\n", lost);
	return 0;
}

void slices_end(struct slice_printer *printer)
{
	slice_sums_clear(&printer->sums);
}
