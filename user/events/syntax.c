// SPDX-License-Identifier: MIT
#include "events/syntax.h"

#include <ctype.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/source.h"

#define SPACE " \t\r\n"
#define CARET_CONTEXT 36

struct cursor {
	const char *text, *at;
	struct coretally_error *err;
};

int syntax_point_at(struct coretally_error *err, int code, const char *text, size_t offset)
{
	size_t from = offset > CARET_CONTEXT ? offset - CARET_CONTEXT : 0, used;
	char excerpt[2 * CARET_CONTEXT + 1];

	if (!err)
		return code;
	snprintf(excerpt, sizeof(excerpt), "%s", text + from);
	for (char *c = excerpt; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = strchr(SPACE, *c) ? ' ' : '?';
	used = strlen(err->message);
	snprintf(err->message + used, sizeof(err->message) - used, ", at column %zu\n  %s\n  %*s^",
		 offset + 1, excerpt, (int)(offset - from), "");
	return code;
}

static size_t offset_of(const struct cursor *cursor)
{
	return (size_t)(cursor->at - cursor->text);
}

static int refuse(const struct cursor *cursor, const char *why)
{
	error_input(cursor->err, "%s", why);
	error_hint(cursor->err, 0,
		   "events look like cycles:u,{branches,r1a8},cpu/event=0x3c,edge/");
	return syntax_point_at(cursor->err, -EINVAL, cursor->text, offset_of(cursor));
}

static char peek(struct cursor *cursor)
{
	cursor->at += strspn(cursor->at, SPACE);
	return *cursor->at;
}

static bool accept(struct cursor *cursor, char c)
{
	if (peek(cursor) != c)
		return false;
	cursor->at++;
	return true;
}

static int take(struct cursor *cursor, size_t length, char **word)
{
	if (length > SYNTAX_MAX_WORD)
		return refuse(cursor, "a name or value is longer than the limit of 1024 bytes");
	*word = strndup(cursor->at, length);
	cursor->at += length;
	return *word ? 0 : error_no_memory(cursor->err);
}

static int take_word(struct cursor *cursor, const char *stops, const char *if_missing, char **word)
{
	size_t length = 0;

	peek(cursor);
	while (cursor->at[length] > ' ' && cursor->at[length] <= '~' &&
	       !strchr(stops, cursor->at[length]))
		length++;
	return length ? take(cursor, length, word) : refuse(cursor, if_missing);
}

static int take_value(struct cursor *cursor, char **value)
{
	size_t length = 0;
	int ret;

	if (!accept(cursor, '\''))
		return take_word(cursor, ",/{}", "expected a value", value);
	while (cursor->at[length] != '\'' && !iscntrl((unsigned char)cursor->at[length]))
		length++;
	if (!length || cursor->at[length] != '\'')
		return refuse(cursor, "expected text and a closing quote");
	ret = take(cursor, length, value);
	cursor->at++;
	return ret;
}

static int parse_terms(struct cursor *cursor, struct term_list *list)
{
	if (!peek(cursor) || peek(cursor) == '/')
		return 0;
	do {
		struct term *term;
		int ret;

		if (list->count == SYNTAX_MAX_TERMS)
			return refuse(cursor, "an event has more terms than the limit of 64");
		term = array_push(list->items, list->count);
		if (!term)
			return error_no_memory(cursor->err);
		peek(cursor);
		term->offset = offset_of(cursor);
		ret = take_word(cursor, ",/{}=", "expected a term", &term->key);
		if (!ret && accept(cursor, '='))
			ret = take_value(cursor, &term->value);
		if (ret)
			return ret;
	} while (accept(cursor, ','));
	return 0;
}

static int take_modifiers(struct cursor *cursor, char **modifiers)
{
	bool has_colon = *cursor->at == ':';
	size_t length;

	cursor->at += has_colon;
	length = modifiers_span(cursor->at);
	if (isalnum((unsigned char)cursor->at[length]) || (has_colon && !length)) {
		cursor->at += length;
		return refuse(cursor, "expected a modifier: one of u k h I G H p P S D W e b");
	}
	return length ? take(cursor, length, modifiers) : 0;
}

/* The colon that leads the modifiers at the end of @name, or NULL. */
static char *find_modifiers(char *name)
{
	char *colon = strrchr(name, ':');

	return colon && colon != name && colon[1] && !colon[1 + modifiers_span(colon + 1)] ? colon :
											     NULL;
}

/* Cuts the modifiers from the end of @name, and puts them before any that @spec has. */
static int split_modifiers(struct spec *spec, char *name, struct coretally_error *err)
{
	char *colon = find_modifiers(name);
	autofree char *outer = NULL;

	if (!colon)
		return 0;
	*colon = '\0';
	outer = take_ptr(spec->modifiers);
	spec->modifiers = text_format("%s%s", colon + 1, outer ?: "");
	return spec->modifiers ? 0 : error_no_memory(err);
}

/* perf prints cycles:u on one PMU as PMU/cycles:u/. */
static int take_inner_modifiers(struct spec *spec, struct coretally_error *err)
{
	struct term *name = spec->terms.items;

	/* After one of its masks, libpfm4 gives the letters their meanings. */
	if (!spec->terms.count || name->value || strchr(name->key, ':') != strrchr(name->key, ':'))
		return 0;
	return split_modifiers(spec, name->key, err);
}

static int parse_slashes(struct cursor *cursor, struct spec *spec)
{
	int ret;

	spec->has_slashes = true;
	cursor->at++;
	ret = parse_terms(cursor, &spec->terms);
	if (ret)
		return ret;
	if (!accept(cursor, '/'))
		return refuse(cursor, "expected a comma or the closing '/'");
	return take_modifiers(cursor, &spec->modifiers) ?: take_inner_modifiers(spec, cursor->err);
}

static int take_unit_pmu(struct cursor *cursor, struct spec *spec)
{
	const char *end = cursor->at;
	int ret;

	if (!accept(cursor, '[')) {
		cursor->at = end;
		return 0;
	}
	ret = take_word(cursor, ",/{}]", "expected a PMU", &spec->unit_pmu);
	return ret || accept(cursor, ']') ? ret : refuse(cursor, "expected the closing ']'");
}

static int parse_event(struct cursor *cursor, struct spec_list *list, int group)
{
	struct spec *spec;
	int ret;

	if (peek(cursor) == '{')
		return refuse(cursor, "a group cannot hold another group");
	if (list->count == SYNTAX_MAX_EVENTS)
		return refuse(cursor, "the list has more events than the limit of 1024");
	spec = array_push(list->items, list->count);
	if (!spec)
		return error_no_memory(cursor->err);
	spec->group = group;
	spec->offset = offset_of(cursor);
	ret = take_word(cursor, ",/{}", "expected an event name", &spec->head);
	if (ret)
		return ret;
	ret = *cursor->at == '/' ? parse_slashes(cursor, spec) :
				   split_modifiers(spec, spec->head, cursor->err);
	ret = ret ?: take_unit_pmu(cursor, spec);
	if (ret)
		return ret;
	spec->text = strndup(cursor->text + spec->offset, offset_of(cursor) - spec->offset);
	return spec->text ? 0 : error_no_memory(cursor->err);
}

static int parse_group(struct cursor *cursor, struct spec_list *list, int group)
{
	autofree char *modifiers = NULL;
	size_t first = list->count;
	int ret;

	do {
		ret = parse_event(cursor, list, group);
		if (ret)
			return ret;
	} while (accept(cursor, ','));
	if (!accept(cursor, '}'))
		return refuse(cursor, "expected a comma or the closing '}'");
	ret = take_modifiers(cursor, &modifiers);
	for (size_t i = first; modifiers && i < list->count; i++) {
		list->items[i].group_modifiers = strdup(modifiers);
		if (!list->items[i].group_modifiers)
			return error_no_memory(cursor->err);
	}
	return ret;
}

/* perf lets a group have a name, as in "mine{a,b}", which nothing shows. */
static bool accept_group(struct cursor *cursor)
{
	const char *brace;

	peek(cursor);
	for (brace = cursor->at; isalnum((unsigned char)*brace) || *brace == '_';)
		brace++;
	if (*brace != '{')
		return false;
	cursor->at = brace + 1;
	return true;
}

int syntax_parse(const char *text, struct spec_list *list, struct coretally_error *err)
{
	struct cursor cursor = { text, text, err };
	int nr_groups = 0, ret;

	if (strnlen(text, SYNTAX_MAX_BYTES + 1) > SYNTAX_MAX_BYTES)
		return error_input(err, "the event list is longer than the limit of %d bytes",
				   SYNTAX_MAX_BYTES);
	do {
		ret = accept_group(&cursor) ? parse_group(&cursor, list, nr_groups++) :
					      parse_event(&cursor, list, -1);
		if (ret)
			return ret;
	} while (accept(&cursor, ','));
	return peek(&cursor) ? refuse(&cursor, "expected a comma between events") : 0;
}

int syntax_parse_terms(const char *text, struct term_list *list, struct coretally_error *err)
{
	struct cursor cursor = { text, text, err };
	int ret = parse_terms(&cursor, list);

	return !ret && peek(&cursor) ? refuse(&cursor, "expected a comma between terms") : ret;
}

const struct term *term_find(const struct term_list *list, const char *key)
{
	for (size_t i = list->count; i--;)
		if (!strcasecmp(list->items[i].key, key))
			return &list->items[i];
	return NULL;
}

void term_list_clear(struct term_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->items[i].key);
		free(list->items[i].value);
	}
	free(list->items);
	*list = (struct term_list){};
}

void spec_list_clear(struct spec_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		struct spec *spec = &list->items[i];

		free(spec->text);
		free(spec->head);
		free(spec->unit_pmu);
		free(spec->modifiers);
		free(spec->group_modifiers);
		term_list_clear(&spec->terms);
	}
	free(list->items);
	*list = (struct spec_list){};
}
