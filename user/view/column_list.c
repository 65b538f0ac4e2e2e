// SPDX-License-Identifier: MIT
#include "view/column_list.h"

#include <ctype.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/error.h"
#include "output/names.h"
#include "tally/groupings.h"

/* Part of what was typed, without the space around it. */
struct word {
	const char *start;
	size_t length;
};

static struct word trimmed(const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (start < end && isspace((unsigned char)end[-1]))
		end--;
	return (struct word){ start, (size_t)(end - start) };
}

static bool word_is(struct word word, const char *name)
{
	return word.length && strlen(name) == word.length &&
	       strncasecmp(word.start, name, word.length) == 0;
}

/* Skips blank items and any '+'. A comma between an event's slashes separates nothing. */
static bool next_word(const char **list, struct word *word)
{
	const char *start = *list + strspn(*list, "+, \t\r\n"), *end = start;

	for (bool in_terms = false; *end && (in_terms || *end != ','); end++)
		in_terms ^= *end == '/';
	*word = trimmed(start, end);
	*list = end;
	return word->length;
}

/* Names go before headings and keys, so that none of those hides an event or a metric. */
static bool find_word(const struct coretally_snapshot *snapshot, char *const *event_keys,
		      struct word word, struct column *column)
{
	for (size_t i = 0; column_at(snapshot, i, column); i++)
		if (word_is(word, column->kind == COLUMN_EVENT ?
					  event_keys[column->index] :
					  column_info(snapshot, *column).name))
			return true;
	for (size_t i = 0; column_at(NULL, i, column); i++)
		if (word_is(word, column_info(NULL, *column).heading) ||
		    word_is(word, column_info(NULL, *column).key))
			return true;
	return false;
}

/* NAME:TYPE. The last colon counts, since an event's name may have others. */
static bool find_on_type(const struct coretally_snapshot *snapshot, char *const *event_keys,
			 struct word word, struct column *column)
{
	const char *colon = memrchr(word.start, ':', word.length);
	const struct coretally_core_type *type;

	if (!colon || !find_word(snapshot, event_keys, trimmed(word.start, colon), column) ||
	    !column_is_amount(*column))
		return false;
	word = trimmed(colon + 1, word.start + word.length);
	for (size_t i = 0; (type = coretally_snapshot_core_type(snapshot, i)); i++) {
		if (word_is(word, type->name) || word_is(word, format_core_type(snapshot, i))) {
			*column = column_on_type(*column, i);
			return true;
		}
	}
	return false;
}

static void append(char *text, size_t size, const char *separator, const char *name)
{
	size_t length = strlen(text);

	snprintf(text + length, size - length, "%s%s", length ? separator : "", name);
}

static int explain_unknown(const struct coretally_snapshot *snapshot, const char *option,
			   struct word word, struct coretally_error *err)
{
	char names[400] = "", types[80] = "";
	struct column column;

	for (size_t i = 0; column_at(snapshot, i, &column); i++)
		if (column_is_available(snapshot, column))
			append(names, sizeof(names), ", ", column_info(snapshot, column).name);
	for (size_t i = 0; coretally_snapshot_core_type(snapshot, i); i++)
		append(types, sizeof(types), " or ", format_core_type(snapshot, i));
	error_input(err, "%s: there is no %s '%.*s'", option,
		    strcmp(option, "--sort") == 0 ? "key" : "column",
		    word.length < 100 ? (int)word.length : 100, word.start);
	if (memchr(word.start, ':', word.length))
		return error_hint(err, -EINVAL, "use one of %s; a core type is %s", names, types);
	return error_hint(err, -EINVAL, "use one of %s", names);
}

/* What the rows lack would show, and sort, as zeros. */
static int explain_unavailable(const char *option, struct column column,
			       struct coretally_error *err)
{
	const struct column_info info = column_info(NULL, column);
	char keys[200] = "";

	if (!info.needs)
		return error_hint(
			err,
			error_input(err, "%s: %s was not counted for all of that time", option,
				    info.name),
			"it needs BPF, in serve 'scheduling = yes', and in watch another --by than cgroup");
	for (size_t by = 0; by < nr_groupings; by++)
		if (!groupings[by].library_only && grouping_has(by, info.needs))
			append(keys, sizeof(keys), " or ", groupings[by].name);
	return error_input(err, "%s %s goes only with --by %s", option, info.name, keys);
}

static int find_available(const struct coretally_snapshot *snapshot, const char *option,
			  struct word word, struct column *column, struct coretally_error *err)
{
	char **event_keys;
	bool found;

	if (event_keys_make(snapshot, &event_keys))
		return error_no_memory(err);
	found = find_word(snapshot, event_keys, word, column) ||
		find_on_type(snapshot, event_keys, word, column);
	event_keys_free(event_keys);
	if (!found)
		return explain_unknown(snapshot, option, word, err);
	return column_is_available(snapshot, *column) ? 0 :
							explain_unavailable(option, *column, err);
}

int column_find(const struct coretally_snapshot *snapshot, const char *option, const char *typed,
		struct column *column, struct coretally_error *err)
{
	return find_available(snapshot, option, trimmed(typed, strchr(typed, '\0')), column, err);
}

int column_list_add(struct column_list *list, struct column column)
{
	struct column *added;

	for (size_t i = 0; i < list->count; i++) {
		if (column_equal(list->items[i], column)) {
			list->items[i].chosen |= column.chosen;
			return 0;
		}
	}
	added = array_push(list->items, list->count);
	if (!added)
		return -ENOMEM;
	if (list->count > 1 && added[-1].kind == COLUMN_NAME && !added[-1].chosen) {
		*added = added[-1];
		added--;
	}
	*added = column;
	return 0;
}

int column_list_choose(struct column_list *list, const struct coretally_snapshot *snapshot,
		       const char *typed, struct coretally_error *err)
{
	struct column column;
	struct word word;
	int ret;

	if (!typed)
		return 0;
	if (typed[strspn(typed, ", \t\r\n")] != '+') {
		free(list->items);
		*list = (struct column_list){ 0 };
	}
	while (next_word(&typed, &word)) {
		ret = find_available(snapshot, "--columns", word, &column, err);
		if (ret)
			return ret;
		column.chosen = true;
		if (column_list_add(list, column))
			return error_no_memory(err);
	}
	if (list->count)
		return 0;
	return error_hint(err, error_input(err, "--columns: the list is empty"),
			  "'--columns help' lists the columns");
}

static bool list_names(const char *typed, enum column_kind kind)
{
	struct column column;
	struct word word;

	while (typed && next_word(&typed, &word))
		if (find_word(NULL, NULL, word, &column) && column.kind == kind)
			return true;
	return false;
}

bool view_names(const struct view_opts *view, enum column_kind kind)
{
	return list_names(view->columns, kind) || list_names(view->sort, kind);
}

bool columns_ask_for_help(const char *typed)
{
	struct word word;

	return typed && next_word(&typed, &word) && word_is(word, "help");
}

void columns_print_help(FILE *out)
{
	struct column column;

	fprintf(out, "%-13s %-7s %-16s %s\n", "NAME", "HEADING", "JSON AND CSV", "MEANING");
	for (size_t i = 0; column_at(NULL, i, &column); i++) {
		const struct column_info info = column_info(NULL, column);

		fprintf(out, "%-13s %-7s %-16s %s\n", info.name, info.heading, info.key, info.help);
	}
	fputs("\n--columns and --sort take any of these three words, in any letter case, and the name\n"
	      "of any event or metric that is counted. With a + first, --columns adds to the usual ones.\n"
	      "An amount on one core type, such as ipc:atom, can be sorted by and shown on top's screen.\n",
	      out);
}
