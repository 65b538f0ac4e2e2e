// SPDX-License-Identifier: MIT
#include "view/columns.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/error.h"
#include "base/text.h"
#include "view/figures.h"

#define MAX_FIXED_COLUMNS (COLUMN_METRIC + 1)
#define SHORT_TITLE 6

/* Breaks a long name over two lines, at the separator nearest its middle. */
static void set_title(struct column *column, const char *name)
{
	autofree char *text = text_printable(strcmp(name, "instructions") == 0 ? "instr" : name);
	int length = text ? (int)strlen(text) : 0, cut = 0;

	for (int i = 1; length > SHORT_TITLE && i < length - 1; i++)
		if (strchr("-_./:", text[i]) && abs(2 * i - length) < abs(2 * cut - length))
			cut = i;
	snprintf(column->title[0], sizeof(column->title[0]), "%.*s", cut, text ? text : "");
	snprintf(column->title[1], sizeof(column->title[1]), "%s",
		 text ? text + cut + (cut && text[cut] != ':') : "");
}

static struct column fixed(enum column_kind kind, const char *title, int dispensable)
{
	struct column column = { .kind = kind, .dispensable = dispensable };

	snprintf(column.title[1], sizeof(column.title[1]), "%s", title);
	return column;
}

/* IPC and the metrics that were asked for always show; the other built-in ones if there is room. */
static struct column metric_column(const struct coretally_snapshot *snapshot, size_t index)
{
	const char *name = coretally_snapshot_metric(snapshot, index)->name;
	struct column column = fixed(COLUMN_METRIC, "IPC", 0);

	if (strcmp(name, "ghz") == 0) {
		column = fixed(COLUMN_METRIC, "GHz", 3);
	} else if (strcmp(name, "ipc") != 0) {
		set_title(&column, name);
		column.dispensable = 5;
	}
	if (index < metrics_asked_for(snapshot))
		column.dispensable = 0;
	column.index = index;
	return column;
}

struct column *columns_choose(const struct lines *lines, size_t *count)
{
	const struct coretally_summary *summary = lines->summary;
	struct column *columns = calloc(
		MAX_FIXED_COLUMNS + summary->nr_metrics + summary->nr_events, sizeof(*columns));
	struct column *next = columns;
	bool is_hybrid = summary->nr_core_types > 1;

	if (!columns)
		return NULL;
	if (summary->by >= CORETALLY_BY_PROCESS)
		*next++ = fixed(COLUMN_PID, "PID", summary->by >= CORETALLY_BY_THREAD);
	if (summary->by >= CORETALLY_BY_THREAD)
		*next++ = fixed(COLUMN_TID, "TID", 0);
	if (summary->by == CORETALLY_BY_PROCESS && !lines->printer->tree)
		*next++ = fixed(COLUMN_PPID, "PPID", 4);
	if (summary->by == CORETALLY_BY_CPU)
		*next++ = fixed(COLUMN_CPU, "CPU", 0);
	if (is_hybrid || summary->by == CORETALLY_BY_TYPE)
		*next++ = fixed(COLUMN_TYPE, "TYPE", 0);
	*next++ = fixed(COLUMN_TIME, "TIME", 0);
	if (lines->printer->tree)
		*next++ = fixed(COLUMN_SELF, "SELF", 1);
	if (is_hybrid)
		*next++ = fixed(COLUMN_SHARE, "SPLIT", 0);
	if (summary->has_wait)
		*next++ = fixed(COLUMN_WAIT, "WAIT", 2);
	if (summary->has_switches)
		*next++ = fixed(COLUMN_SWITCHES, "CSW", summary->by >= CORETALLY_BY_THREAD);
	if (summary->has_moves && is_hybrid)
		*next++ = fixed(COLUMN_MOVES, "MOVES", 2);
	for (size_t i = 0; i < summary->nr_metrics; i++)
		*next++ = metric_column(lines->snapshot, i);
	for (size_t i = 0; i < summary->nr_events; i++, next++) {
		*next = (struct column){ .kind = COLUMN_EVENT, .index = i };
		set_title(next, lines->event_keys[i]);
	}
	*count = (size_t)(next - columns);
	return columns;
}

printf_like(1) static struct cell cell_of(const char *format, ...)
{
	struct cell cell;
	va_list args;

	va_start(args, format);
	vsnprintf(cell.text, sizeof(cell.text), format, args);
	va_end(args);
	return cell;
}

/* Rounding never turns a part into nothing or everything. */
static struct cell percent_cell(uint64_t part, uint64_t whole)
{
	double percent = whole ? 100.0 * (double)part / (double)whole : 0;

	if (part && percent < 1)
		return (struct cell){ "<1%" };
	return cell_of("%.0f%%", part < whole && percent > 99 ? 99 : percent);
}

static struct cell event_cell(const struct lines *lines, const struct coretally_row *row,
			      size_t event)
{
	const struct coretally_count *count = &row->counts[event];
	struct cell cell = format_count(count, coretally_snapshot_event(lines->snapshot, event));

	if (count->status != CORETALLY_ESTIMATED)
		return cell;
	return cell_of("%s(%s)", cell.text,
		       percent_cell(count->running_ns, count->enabled_ns).text);
}

static struct cell metric_cell(const struct lines *lines, const struct coretally_row *row,
			       size_t metric)
{
	const char *unit = coretally_snapshot_metric(lines->snapshot, metric)->unit;
	double value = 0;
	enum coretally_status status =
		coretally_snapshot_evaluate(lines->snapshot, row, metric, &value);

	return cell_of("%s%s", format_metric(status, value).text,
		       status_has_value(status) && *unit == '%' ? "%" : "");
}

static struct cell id_cell(const struct table_line *line, enum column_kind kind)
{
	const struct coretally_owner *owner = line->row->owner;

	if (!line->line || !line->is_first)
		return (struct cell){ "" };
	if (kind == COLUMN_PID || kind == COLUMN_TID)
		return cell_of("%d", kind == COLUMN_PID ? owner->pid : owner->tid);
	return cell_of("%d", kind == COLUMN_PPID ? owner->ppid : owner->cpu);
}

struct cell column_cell(const struct lines *lines, const struct column *column,
			const struct table_line *line)
{
	const struct coretally_row *row = line->row;

	switch (column->kind) {
	case COLUMN_TYPE:
		return cell_of("%s", format_core_type(lines->snapshot, row->core_type));
	case COLUMN_TIME:
		return format_duration(row->runtime_ns);
	case COLUMN_SELF:
		return line->line ? format_duration(line->line->row->runtime_ns) :
				    (struct cell){ "" };
	case COLUMN_SHARE:
		return percent_cell(row->runtime_ns, line->whole_ns);
	case COLUMN_WAIT:
		return format_duration(row->wait_ns);
	case COLUMN_SWITCHES:
		return format_amount((double)row->switches);
	case COLUMN_MOVES:
		return format_amount((double)row->moves);
	case COLUMN_METRIC:
		return metric_cell(lines, row, column->index);
	case COLUMN_EVENT:
		return event_cell(lines, row, column->index);
	default:
		return id_cell(line, column->kind);
	}
}
