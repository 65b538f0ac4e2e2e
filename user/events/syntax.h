/* SPDX-License-Identifier: MIT */
/* perf's event syntax, taken apart with no knowledge of what the names mean. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

#define SYNTAX_MAX_BYTES 65536
#define SYNTAX_MAX_WORD 1024
#define SYNTAX_MAX_EVENTS 1024
#define SYNTAX_MAX_TERMS 64

struct term {
	char *key;
	char *value; /* NULL for a flag or an event's name */
	size_t offset;
};

struct term_list {
	struct term *items;
	size_t count;
};

/* One event as typed: head, head:modifiers or head/terms/modifiers. */
struct spec {
	char *text;
	size_t offset;
	char *head;	 /* may hold colons, as tracepoints and libpfm4's names do */
	char *modifiers; /* this and the next are NULL if there are none */
	char *group_modifiers;
	char *unit_pmu; /* of "head [pmu]", as stat names one unit of a device; or NULL */
	bool has_slashes;
	struct term_list terms;
	int group; /* counted from 0 in this text; -1 outside any */
};

struct spec_list {
	struct spec *items;
	size_t count;
};

/* Each of these leaves its list for the caller to clear, also when it fails. */
int syntax_parse(const char *text, struct spec_list *list, struct coretally_error *err);
int syntax_parse_terms(const char *text, struct term_list *list, struct coretally_error *err);
void spec_list_clear(struct spec_list *list);
void term_list_clear(struct term_list *list);

/* The last term called @key, in any letter case, or NULL. */
const struct term *term_find(const struct term_list *list, const char *key);

/* Adds to the error just set, whose @code it passes through, a caret under @text at @offset. */
int syntax_point_at(struct coretally_error *err, int code, const char *text, size_t offset);

/* Applies modifier letters, which may be NULL, on top of those that @attr has. */
void modifiers_apply(const char *letters, struct perf_event_attr *attr);

/* How many bytes at the start of @text are modifier letters. */
size_t modifiers_span(const char *text);
