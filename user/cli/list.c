// SPDX-License-Identifier: MIT
/* coretally list: the names that this machine answers to. */
#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/table.h"
#include "base/text.h"
#include "cli/commands.h"
#include "events/libpfm.h"
#include "output/json.h"

#define WIDTH 80
#define INDENT 6

struct listing {
	struct options options;
	bool metrics;
	bool is_hybrid, has_tables, has_metrics;
	json_t *names;	/* objects, as --json prints them */
	json_t *owners; /* from a name in lower case to the set of core types that have it */
	struct table seen;
};

static const struct option_spec own_options[] = {
	{ "metrics", 0, NULL, "list the names for -M, not those for -e",
	  OPTION_FIELD(SET, struct listing, metrics) },
	{},
};

static const struct usage usage = {
	.synopsis = "list [OPTION]... [PATTERN]...",
	.about = "Lists events by PMU. A pattern is a glob, a part of a name, a PMU or a source.",
	.takes = TAKES_TABLES | TAKES_CORE_TYPES | TAKES_ROOT | TAKES_JSON | TAKES_OUTPUT |
		 TAKES_OPERANDS,
	.own = own_options,
};

static const char *string_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* The set of core types that have @name on any PMU. NULL when out of memory. */
static json_t *owners_of(struct listing *listing, const char *name)
{
	autofree char *key = text_utf8(name);

	for (char *c = key; c && *c; c++)
		*c = (char)tolower((unsigned char)*c);
	if (key && !json_object_get(listing->owners, key))
		json_object_set_new(listing->owners, key, json_object());
	return json_object_get(listing->owners, key);
}

/* Two patterns can match one name. */
static bool is_repeat(struct listing *listing, const struct coretally_event_name *name)
{
	const char *key[] = { table_intern(&listing->seen, name->pmu),
			      table_intern(&listing->seen, name->name) };
	bool is_new = true;

	table_insert(&listing->seen, key, sizeof(key), &is_new);
	return !is_new;
}

static int gather(const struct coretally_event_name *name, void *ctx)
{
	struct listing *listing = ctx;
	json_t *types, *owners;
	int failed = 0;

	listing->has_tables |= !strcmp(name->source, "table");
	listing->has_metrics |= name->is_metric;
	if (name->is_metric != listing->metrics || is_repeat(listing, name))
		return 0;
	types = json_array();
	owners = owners_of(listing, name->name);
	for (const char *const *type = name->core_types; *type; type++) {
		failed |= json_array_append_new(types, json_text(*type));
		failed |= json_object_set_new_nocheck(owners, *type, json_true());
	}
	failed |= json_array_append_new(
		listing->names,
		json_pack("{so so ss so so so so sb}", "name", json_text(name->name), "pmu",
			  json_text(name->pmu), "source", name->source, "description",
			  json_text(name->description), "spelling", json_text(name->spelling),
			  "unit", json_text(name->unit), "core_types", types, "deprecated",
			  name->deprecated));
	return failed ? -ENOMEM : 0;
}

static void print_safely(FILE *out, const char *before, const char *bytes)
{
	autofree char *text = text_printable(bytes);

	fprintf(out, "%s%s", before, text ?: "");
}

static void print_wrapped(FILE *out, const char *description)
{
	autofree char *copy = strdup(description);
	size_t column = 0;

	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, " \t\r\n");

		if (!*word)
			continue;
		if (!column || column + 1 + strlen(word) > WIDTH) {
			fprintf(out, "\n%*s", INDENT - 1, "");
			column = INDENT - 1;
		}
		print_safely(out, " ", word);
		column += 1 + strlen(word);
	}
	fputc('\n', out);
}

static void print_name(struct listing *listing, const json_t *name, FILE *out)
{
	const char *unit = string_at(name, "unit"), *separator = "; on ", *type;
	json_t *owners = owners_of(listing, string_at(name, "name")), *unused;

	print_safely(out, "  ", string_at(name, "name"));
	print_safely(out, "  [", string_at(name, "source"));
	print_safely(out, *unit ? "; " : "", unit);
	if (json_is_true(json_object_get(name, "deprecated")))
		fputs("; deprecated", out);
	json_object_foreach(listing->is_hybrid ? owners : NULL, type, unused) {
		print_safely(out, separator, type);
		separator = ", ";
	}
	fputc(']', out);
	print_wrapped(out, string_at(name, "description"));
}

static int print_by_pmu(struct listing *listing, FILE *out)
{
	json_t *pmus = json_object(), *name, *names;
	const char *pmu, *gap = "";
	int failed = 0;
	size_t i;

	json_array_foreach(listing->names, i, name) {
		pmu = string_at(name, "pmu");
		if (!json_object_get(pmus, pmu))
			json_object_set_new(pmus, pmu, json_array());
		failed |= json_array_append(json_object_get(pmus, pmu), name);
	}
	json_object_foreach(pmus, pmu, names) {
		print_safely(out, gap, pmu);
		fputs(":\n", out);
		json_array_foreach(names, i, name)
			print_name(listing, name, out);
		gap = "\n";
	}
	json_decref(pmus);
	return failed ? -ENOMEM : 0;
}

static int print_lines(const struct listing *listing, FILE *out)
{
	int ret = 0;

	for (size_t i = 0; !ret && !ferror(out) && i < json_array_size(listing->names); i++)
		ret = json_print_line(out, json_incref(json_array_get(listing->names, i)));
	return ret == -ENOMEM ? ret : 0;
}

static void note_gaps(const struct listing *listing, const struct options *options)
{
	bool is_whole = !options->operands && options->format != FORMAT_JSON;
	bool is_empty = !json_array_size(listing->names);

	if (is_empty && listing->has_metrics) {
		report_note("no event matches, but metrics do: add --metrics");
		return;
	}
	if (is_empty)
		report_note("no %s matches", listing->metrics ? "metric" : "event");
	if (!listing->has_tables && (is_whole || (is_empty && !options->tables)))
		report_note(
			"vendors' names need a core PMU and their tables: see coretally-fetch-tables");
	if (!LIBPFM_BUILT_IN && !listing->metrics && (is_whole || is_empty))
		report_note("this build has no libpfm4 (NO_LIBPFM4=1), and so none of its names");
}

static int list(struct listing *listing, struct options *options)
{
	struct coretally_catalog *catalog = NULL;
	char **pattern = options->operands;
	struct coretally_error err;
	FILE *out = NULL;
	int ret;

	error_no_memory(&err); /* the only way in which gathering and printing fail */
	ret = options_open_catalog(options, &catalog, &err);
	listing->is_hybrid = coretally_catalog_core_type(catalog, 1);
	if (!ret && !pattern)
		ret = coretally_catalog_list(catalog, NULL, gather, listing, &err);
	for (; !ret && pattern && *pattern; pattern++)
		ret = coretally_catalog_list(catalog, *pattern, gather, listing, &err);
	coretally_catalog_close(catalog);
	ret = ret ?: options_open_output(options, &out, &err);
	if (!ret)
		ret = options->format == FORMAT_JSON ? print_lines(listing, out) :
						       print_by_pmu(listing, out);
	if (ret)
		return report_error(&err);
	ret = report_output_status(out);
	note_gaps(listing, options);
	return ret;
}

static int run(struct options *options)
{
	struct listing *listing = (struct listing *)options;
	int status;

	listing->names = json_array();
	listing->owners = json_object();
	listing->seen.value_size = 1;
	status = list(listing, options);
	table_clear(&listing->seen);
	json_decref(listing->owners);
	json_decref(listing->names);
	return status;
}

const struct command list_command = { "list", "list the events that this machine has", &usage, run,
				      sizeof(struct listing) };
