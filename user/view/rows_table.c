// SPDX-License-Identifier: MIT
/* Rows as a table for people. The name comes last, where its length and width disturb nothing. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "view/columns.h"
#include "tally/tally.h"

#define DEFAULT_WIDTH 80
#define NAME_WIDTH 15 /* the longest that the kernel keeps */
#define MAX_INDENT 32

struct grid {
	const struct lines *lines;
	FILE *out;
	int screen_width; /* 0 if it is no terminal */
	struct column *columns;
	size_t nr_columns;
	struct table_line *items;
	size_t count;
	bool has_estimate, has_not_counted, has_unsupported, has_exited;
};

static int add_owner_lines(struct grid *grid)
{
	const struct lines *lines = grid->lines;

	for (size_t i = 0; i < lines->count; i++) {
		const struct line *line = &lines->items[i];
		struct table_line *item = array_push(grid->items, grid->count);

		if (!item)
			return -ENOMEM;
		item->row = line->subtree ? line->subtree : line->row;
		item->line = line;
		item->is_first = !i || line->row->owner != line[-1].row->owner;
	}
	return 0;
}

static int add_account_lines(struct grid *grid, enum coretally_account account, const char *label)
{
	const struct coretally_row *row;
	size_t first = grid->count;

	for (size_t type = 0;
	     (row = coretally_snapshot_account(grid->lines->snapshot, type, account)); type++) {
		if (!row->runtime_ns)
			continue;
		if (!array_push(grid->items, grid->count))
			return -ENOMEM;
		grid->items[grid->count - 1] = (struct table_line){
			.row = row, .label = label, .is_first = grid->count - 1 == first
		};
	}
	return 0;
}

static int gather_lines(struct grid *grid)
{
	int ret = add_owner_lines(grid);

	if (!ret && grid->lines->summary->by != CORETALLY_BY_TYPE)
		ret = add_account_lines(grid, CORETALLY_ACCOUNT_TASKS, "[all tasks]");
	if (!ret && !grid->lines->printer->no_balance)
		ret = add_account_lines(grid, CORETALLY_ACCOUNT_IDLE, "[idle]");
	if (!ret)
		ret = add_account_lines(grid, CORETALLY_ACCOUNT_UNATTRIBUTED, "[unattributed]");
	for (size_t first = 0, end; first < grid->count; first = end) {
		uint64_t whole_ns = grid->items[first].row->runtime_ns;

		for (end = first + 1; end < grid->count && !grid->items[end].is_first; end++)
			whole_ns += grid->items[end].row->runtime_ns;
		for (size_t i = first; i < end; i++)
			grid->items[i].whole_ns = whole_ns;
	}
	return ret;
}

static int width_of_columns(const struct grid *grid)
{
	int width = 0;

	for (size_t i = 0; i < grid->nr_columns; i++)
		width += grid->columns[i].width + (grid->columns[i].width > 0);
	return width;
}

static void size_columns(struct grid *grid)
{
	const struct row_printer *printer = grid->lines->printer;
	bool long_names = printer->cmdline || printer->tree ||
			  grid->lines->summary->by == CORETALLY_BY_CGROUP;
	int room = (grid->screen_width ? grid->screen_width : DEFAULT_WIDTH) -
		   NAME_WIDTH * (1 + long_names);

	for (struct column *column = grid->columns; column < grid->columns + grid->nr_columns;
	     column++) {
		column->width = (int)MAX(strlen(column->title[0]), strlen(column->title[1]));
		for (size_t i = 0; i < grid->count; i++)
			column->width = MAX(
				column->width,
				(int)strlen(
					column_cell(grid->lines, column, &grid->items[i]).text));
	}
	while (width_of_columns(grid) > room) {
		struct column *least = NULL;

		for (struct column *column = grid->columns;
		     column < grid->columns + grid->nr_columns; column++)
			if (column->width && column->dispensable &&
			    (!least || column->dispensable >= least->dispensable))
				least = column;
		if (!least)
			break;
		least->width = 0;
	}
}

static const char *name_title(const struct lines *lines)
{
	if (lines->summary->by == CORETALLY_BY_CGROUP)
		return "CGROUP";
	if (lines->summary->by == CORETALLY_BY_USER)
		return "USER";
	return lines->summary->by >= CORETALLY_BY_COMM ? "COMMAND" : "";
}

static void print_heading(const struct grid *grid)
{
	const struct coretally_summary *summary = grid->lines->summary;
	const time_t seconds = (time_t)(summary->unix_time_ns / NS_PER_SEC);
	const struct coretally_core_type *type;
	char when[32] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(when, sizeof(when), "%F %T", &local);
	fprintf(grid->out, "%s%s, last %s", grid->lines->printer->printed_header ? "\n" : "", when,
		format_duration(summary->interval_ns).text);
	for (size_t i = 0; (type = coretally_snapshot_core_type(grid->lines->snapshot, i)); i++)
		if (*type->cpus)
			fprintf(grid->out, "; %s: %s", format_core_type(grid->lines->snapshot, i),
				type->cpus);
	fputc('\n', grid->out);
}

static void print_titles(const struct grid *grid)
{
	int pending = 0;
	bool any = false;

	for (const struct column *column = grid->columns; column < grid->columns + grid->nr_columns;
	     column++) {
		pending += column->width;
		if (column->width && *column->title[0]) {
			fprintf(grid->out, "%*s", pending, column->title[0]);
			pending = 0;
			any = true;
		}
		pending += column->width > 0;
	}
	fputs(any ? "\n" : "", grid->out);
	for (const struct column *column = grid->columns; column < grid->columns + grid->nr_columns;
	     column++)
		if (column->width)
			fprintf(grid->out, "%*s ", column->width, column->title[1]);
	fprintf(grid->out, "%s\n", name_title(grid->lines));
}

static const char *owner_name(const struct lines *lines, const struct coretally_owner *owner)
{
	enum coretally_by by = lines->summary->by;

	if (by == CORETALLY_BY_CGROUP)
		return owner->cgroup ? owner->cgroup : "(unknown)";
	if (lines->printer->cmdline && owner->cmdline)
		return owner->cmdline;
	if (by >= CORETALLY_BY_THREAD && owner->thread_comm)
		return owner->thread_comm;
	return owner->comm ? owner->comm : "";
}

static void print_name(struct grid *grid, const struct line *line)
{
	const struct coretally_owner *owner = line->row->owner;
	enum coretally_by by = grid->lines->summary->by;
	bool exited = by >= CORETALLY_BY_THREAD ? owner->thread_end_ns : owner->end_ns;
	int indent = (int)MIN(2 * line->depth, MAX_INDENT), length;
	const struct cell user =
		by == CORETALLY_BY_USER ? format_user(owner->uid) : (struct cell){ "" };
	const char *bytes = *user.text ? user.text : owner_name(grid->lines, owner);
	int room = MAX(grid->screen_width - width_of_columns(grid) - indent, NAME_WIDTH) - exited;
	autofree char *name = grid->screen_width ? format_name(bytes, room) : text_printable(bytes);

	for (length = name ? (int)strlen(name) : 0; length && name[length - 1] == ' ';)
		length--;
	if (length || exited)
		fprintf(grid->out, " %*s%.*s%s", indent, "", length, name ? name : "",
			exited ? "*" : "");
	grid->has_exited |= exited;
}

static void print_line(struct grid *grid, const struct table_line *item)
{
	const char *gap = "";

	for (const struct column *column = grid->columns; column < grid->columns + grid->nr_columns;
	     column++) {
		struct cell cell;

		if (!column->width)
			continue;
		cell = column_cell(grid->lines, column, item);
		fprintf(grid->out, "%s%*s", gap, column->width, cell.text);
		gap = " ";
		grid->has_estimate |= *cell.text == '~';
		grid->has_not_counted |= strcmp(cell.text, "n/c") == 0;
		grid->has_unsupported |= strcmp(cell.text, "n/a") == 0;
	}
	if (item->is_first && item->line)
		print_name(grid, item->line);
	else if (item->is_first)
		fprintf(grid->out, " %s", item->label);
	fputc('\n', grid->out);
}

static void print_devices(const struct grid *grid)
{
	const struct coretally_device_count *device;

	for (size_t i = 0; (device = coretally_snapshot_device_count(grid->lines->snapshot, i));
	     i++) {
		autofree char *name = text_printable(device->event->name);
		autofree char *unit = text_printable(
			strcmp(device->event->unit, "ns") ? device->event->unit : "");

		if (snapshot_device_is_operand(grid->lines->snapshot, device))
			continue;
		fprintf(grid->out, "machine: %7s %-8s %s (%s, CPU %d)\n",
			format_count(&device->count, device->event).text, unit ? unit : "",
			name ? name : "", device->pmu, device->cpu);
	}
}

static void print_machine_metrics(struct grid *grid)
{
	const struct coretally_machine_metric *metric;

	for (size_t i = 0; (metric = coretally_snapshot_machine_metric(grid->lines->snapshot, i));
	     i++) {
		autofree char *name = text_printable(metric->name);
		autofree char *unit = text_printable(metric->unit);

		fprintf(grid->out, "machine: %7s %-8s %s",
			format_metric(metric->status, metric->value).text, unit ? unit : "",
			name ? name : "");
		if (metric->pmu)
			fprintf(grid->out, " (%s)", metric->pmu);
		fputc('\n', grid->out);
		grid->has_estimate |= metric->status == CORETALLY_ESTIMATED;
		grid->has_not_counted |= metric->status == CORETALLY_NOT_COUNTED;
		grid->has_unsupported |= metric->status == CORETALLY_UNSUPPORTED;
	}
}

static void print_legend(const struct grid *grid)
{
	const char *const notes[] = {
		grid->has_exited ? "* exited" : NULL,
		grid->has_estimate ? "~ estimate (share counted)" : NULL,
		grid->has_not_counted ? "n/c not counted" : NULL,
		grid->has_unsupported ? "n/a not supported" : NULL,
	};
	const char *gap = "";

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (notes[i]) {
			fprintf(grid->out, "%s%s", gap, notes[i]);
			gap = "   ";
		}
	}
	fputs(*gap ? "\n" : "", grid->out);
}

static void print_grid(struct grid *grid)
{
	size_columns(grid);
	print_heading(grid);
	print_titles(grid);
	for (size_t i = 0; i <= grid->count; i++) {
		if (i == grid->lines->count && grid->lines->nr_hidden_owners)
			fprintf(grid->out, "... and %zu more\n", grid->lines->nr_hidden_owners);
		if (i < grid->count)
			print_line(grid, &grid->items[i]);
	}
	print_devices(grid);
	print_machine_metrics(grid);
	print_legend(grid);
}

int lines_print_table(const struct lines *lines)
{
	struct grid grid = { .lines = lines, .out = lines->printer->out };
	struct winsize screen;
	int ret;

	if (ioctl(fileno(grid.out), TIOCGWINSZ, &screen) == 0)
		grid.screen_width = screen.ws_col;
	grid.columns = columns_choose(lines, &grid.nr_columns);
	ret = grid.columns ? gather_lines(&grid) : -ENOMEM;
	if (!ret)
		print_grid(&grid);
	free(grid.columns);
	free(grid.items);
	return ret;
}
