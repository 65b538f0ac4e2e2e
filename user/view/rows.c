// SPDX-License-Identifier: MIT
#include <errno.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "view/lines.h"
#include "output/names.h"

int lines_add(struct lines *lines, const struct line *line)
{
	struct line *added = array_push(lines->items, lines->count);

	if (!added)
		return -ENOMEM;
	*added = *line;
	return 0;
}

static int compare_owners(const void *left, const void *right, void *ctx)
{
	const struct lines *lines = ctx;
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	int order = lines->printer->compare(lines->snapshot, a, b, lines->printer->ctx);

	return order ? order : (a > b) - (a < b);
}

static int lines_from_rows(struct lines *lines)
{
	autofree size_t *firsts = calloc(lines->summary->nr_rows + 1, sizeof(*firsts));
	const struct coretally_owner *owner = NULL;
	const struct coretally_row *row;
	size_t nr_owners = 0;
	int ret = 0;

	if (!firsts)
		return -ENOMEM;
	for (size_t i = 0; (row = coretally_snapshot_row(lines->snapshot, i)); i++) {
		if (row->owner != owner)
			firsts[nr_owners++] = i;
		owner = row->owner;
	}
	if (lines->printer->compare)
		qsort_r(firsts, nr_owners, sizeof(*firsts), compare_owners, lines);
	for (size_t i = 0; i < nr_owners; i++) {
		owner = coretally_snapshot_row(lines->snapshot, firsts[i])->owner;
		for (size_t next = firsts[i];
		     !ret && (row = coretally_snapshot_row(lines->snapshot, next)) &&
		     row->owner == owner;
		     next++)
			ret = lines_add(lines, &(struct line){ .row = row });
	}
	return ret;
}

static void keep_first_owners(struct lines *lines)
{
	const struct row_printer *printer = lines->printer;
	size_t nr_owners = 0, kept = 0;

	for (size_t first = 0, end; first < lines->count; first = end) {
		for (end = first; end < lines->count &&
				  lines->items[end].row->owner == lines->items[first].row->owner;)
			end++;
		if ((printer->max_owners && ++nr_owners > printer->max_owners) ||
		    (printer->max_lines && end > printer->max_lines))
			lines->nr_hidden_owners++;
		else
			kept = end;
	}
	lines->count = kept;
}

static void lines_clear(struct lines *lines)
{
	event_keys_free(lines->event_keys);
	free(lines->items);
	table_clear(&lines->tree_nodes);
	table_clear(&lines->strings);
}

static int print_lines(struct lines *lines, struct row_printer *printer)
{
	int ret = event_keys_make(lines->snapshot, &lines->event_keys);

	if (!ret)
		ret = printer->tree ? lines_from_tree(lines) : lines_from_rows(lines);
	if (ret)
		return ret;
	keep_first_owners(lines);
	if (printer->format == FORMAT_JSON)
		return lines_print_json(lines);
	if (printer->format == FORMAT_CSV)
		return lines_print_csv(lines, !printer->printed_header);
	ret = lines_print_table(lines);
	if (!ret)
		losses_print(&printer->losses, printer->out, "", lines->snapshot);
	return ret;
}

int rows_print(struct row_printer *printer, const struct coretally_snapshot *snapshot)
{
	struct lines lines = { .printer = printer,
			       .snapshot = snapshot,
			       .summary = coretally_snapshot_summary(snapshot) };
	int ret = print_lines(&lines, printer);

	/* Before anything else can change errno. */
	if (!ret && (fflush(printer->out) || ferror(printer->out)))
		ret = errno ? -errno : -EIO;
	printer->printed_header = true;
	lines_clear(&lines);
	return ret;
}
