// SPDX-License-Identifier: MIT
#include <math.h>
#include <sys/param.h>

#include "top/draw.h"

#define ID_COLUMNS 7
#define NAME_COLUMNS 15
#define PATH_COLUMNS 24 /* at least, for a cgroup or a command line */
#define SPLIT_COLUMNS 10
#define MAX_TITLE_COLUMNS 28
#define HEADING_LINES 2

struct layout {
	const struct coretally_snapshot *snapshot;
	enum coretally_by by;
	struct column sorted;
	bool has_id, has_split;
	int name_columns;
	size_t first, end; /* the positions of the numbers that fit */
	bool has_more;
};

static int column_width(const struct coretally_snapshot *snapshot, struct column column)
{
	int title = text_columns(screen_title(snapshot, column));
	int unit = text_columns(screen_unit(snapshot, column).text);

	return MAX(column.kind == COLUMN_EVENT || (column.kind == COLUMN_METRIC &&
						   !column_is_ipc(snapshot, column)) ?
			   6 :
			   5,
		   MIN(MAX(title, unit), MAX_TITLE_COLUMNS));
}

static int widest_name(const struct list *list, size_t height)
{
	size_t end = MIN(list->count, list->first_shown + height);
	struct cell room;
	int widest = 0;

	for (size_t i = list->first_shown; i < end; i++)
		widest = MAX(widest, text_columns(entry_name(list->entries[i], &room)));
	return widest;
}

/* The name gets a fair share, then the numbers that fit whole, then the name what is left. */
static struct layout plan(const struct top *top, size_t height)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(top->list.snapshot);
	int widest = widest_name(&top->list, height), room;
	struct layout layout = {
		.snapshot = top->list.snapshot,
		.by = summary->by,
		.sorted = top->order.column,
		.has_id = summary->by == CORETALLY_BY_PROCESS || summary->by == CORETALLY_BY_THREAD,
		.has_split = summary->nr_core_types > 1,
		.name_columns = summary->by == CORETALLY_BY_CGROUP || top->cmdline ? PATH_COLUMNS :
										     NAME_COLUMNS,
		.first = top->first_column,
		.end = top->first_column,
	};
	struct column column;

	room = COLS - layout.has_id * (ID_COLUMNS + 1) - layout.name_columns -
	       layout.has_split * (SPLIT_COLUMNS + 1) - 1;
	while ((layout.has_more = screen_column_at(layout.snapshot, layout.end, &column)) &&
	       column_width(layout.snapshot, column) < room) {
		room -= column_width(layout.snapshot, column) + 1;
		layout.end++;
	}
	layout.name_columns = MAX(layout.name_columns, MIN(widest, layout.name_columns + room));
	return layout;
}

static void draw_title(struct pen *pen, const struct layout *layout, struct column column,
		       int width, bool units)
{
	attr_t plain = pen->style;

	if (!units && column_equal(column, layout->sorted))
		pen->style |= A_REVERSE;
	pen_fit(pen,
		units ? screen_unit(layout->snapshot, column).text :
			screen_title(layout->snapshot, column),
		width, column.kind == COLUMN_NAME ? FIT_LEFT : FIT_RIGHT);
	pen->style = plain;
}

/* No reverse video on its second line, or the cursor on the first row would blend into it. */
static void draw_heading(const struct layout *layout, int y, bool units)
{
	struct pen pen = { y, 0, units ? A_UNDERLINE : A_BOLD };
	struct column column;

	if (layout->has_id) {
		draw_title(&pen, layout, (struct column){ .kind = COLUMN_PID }, ID_COLUMNS, units);
		pen_write(&pen, " ");
	}
	draw_title(&pen, layout, (struct column){ .kind = COLUMN_NAME }, layout->name_columns,
		   units);
	if (layout->has_split)
		pen_fit(&pen, units ? "" : " SPLIT", SPLIT_COLUMNS + 1, FIT_LEFT);
	for (size_t i = layout->first; i < layout->end; i++) {
		screen_column_at(layout->snapshot, i, &column);
		pen_write(&pen, i == layout->first && i && !units ? "<" : " ");
		draw_title(&pen, layout, column, column_width(layout->snapshot, column), units);
	}
	pen_repeat(&pen, A_NORMAL, " ", COLS - 1 - pen.x);
	pen_write(&pen, layout->has_more && !units ? ">" : " ");
}

/* Rounding the running sum, not each part, makes the parts fill the bar exactly. */
static void draw_split(struct pen *pen, struct entry entry)
{
	double whole = column_rate(entry, (struct column){ COLUMN_FIELD, FIELD_RUNTIME }).number,
	       sum = 0;
	/* Reversed, the textures would turn into each other. */
	struct pen bar = { pen->y, pen->x, pen->style & ~A_REVERSE };

	for (size_t i = 0; whole > 0 && coretally_snapshot_core_type(entry.snapshot, i); i++) {
		sum += column_rate(entry, column_on_type((struct column){ 0 }, i)).number;
		pen_repeat(&bar, type_colour(i), type_texture(i),
			   pen->x + (int)lround(sum / whole * SPLIT_COLUMNS) - bar.x);
	}
	pen->x += SPLIT_COLUMNS;
}

static void draw_entry(const struct layout *layout, struct entry entry, int y, bool at_cursor)
{
	bool exited = entry_exited(entry);
	struct pen pen = { y, 0, (at_cursor ? A_REVERSE : A_NORMAL) | (exited ? A_DIM : A_NORMAL) };
	struct column column;
	struct cell room;

	/* Not every terminal can dim. */
	if (layout->has_id)
		pen_printf(&pen, "%*d%c", ID_COLUMNS, entry_id(entry), exited ? '*' : ' ');
	pen_fit(&pen, entry_name(entry, &room), layout->name_columns,
		layout->by == CORETALLY_BY_CGROUP ? FIT_TAIL : FIT_LEFT);
	if (layout->has_split) {
		pen_write(&pen, " ");
		draw_split(&pen, entry);
	}
	for (size_t i = layout->first; i < layout->end; i++) {
		screen_column_at(layout->snapshot, i, &column);
		pen_fit(&pen,
			column.kind == COLUMN_METRIC && !entry_row(entry, column.core_type) ?
				"-" :
				screen_format(column.kind, column_rate(entry, column)).text,
			column_width(layout->snapshot, column) + 1, FIT_RIGHT);
	}
	pen_finish(&pen);
}

void draw_list(struct top *top, int y, int end)
{
	struct list *list = &top->list;
	struct layout layout;

	top->page_lines = end - y - HEADING_LINES;
	if (top->page_lines < 1) {
		top->page_lines = 0;
		return;
	}
	list_scroll(list, top->page_lines);
	layout = plan(top, top->page_lines);
	draw_heading(&layout, y++, false);
	draw_heading(&layout, y++, true);
	if (!list->count)
		pen_write(&(struct pen){ y, 0, A_NORMAL }, *top->filter && !top->inside ?
								   "Nothing matches the filter." :
								   "Nothing ran in this interval.");
	for (size_t i = list->first_shown; i < list->count && y < end; i++)
		draw_entry(&layout, list->entries[i], y++, i == list->cursor);
}
