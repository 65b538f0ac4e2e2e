// SPDX-License-Identifier: MIT
/* The catalogue: core types and event names, with no privileges and nothing opened. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "api/opts.h"
#include "base/cleanup.h"
#include "base/table.h"
#include "base/text.h"
#include "events/names.h"

#define TOOL_PMU "tool"
#define TOOL_TYPE 0xfffffffe /* no kernel has a PMU of this type, so it cannot open by mistake */

struct coretally_catalog {
	struct logger logger;
	struct machine *machine;
	struct resolver *resolver;
	struct coretally_core_type types[MAX_CORE_TYPES];
};

static int describe_types(struct coretally_catalog *catalog, struct coretally_error *err)
{
	for (size_t i = 0; i < catalog->machine->nr_types; i++) {
		const struct core_type *type = &catalog->machine->types[i];

		catalog->types[i] = (struct coretally_core_type){
			.name = type->name,
			.pmu = type->pmu ? type->pmu->name : NULL,
			.cpus = cpuset_format(&type->cpus),
		};
		if (!catalog->types[i].cpus)
			return error_no_memory(err);
	}
	return 0;
}

int coretally_catalog_open(struct coretally_catalog **catalog,
			   const struct coretally_catalog_opts *opts, struct coretally_error *err)
{
	struct coretally_catalog_opts ours;
	struct coretally_catalog *fresh;
	int ret = opts_copy(&ours, sizeof(ours), opts, err);

	if (ret)
		return ret;
	if (!catalog)
		return error_input(err, "the place for the catalogue is NULL");
	fresh = calloc(1, sizeof(*fresh));
	if (!fresh)
		return error_no_memory(err);
	fresh->logger = (struct logger){ ours.log, ours.log_ctx };
	ret = machine_open(&fresh->machine, ours.root, ours.core_types, err);
	if (!ret)
		ret = resolver_open(&fresh->resolver, fresh->machine, ours.tables, &fresh->logger,
				    err);
	ret = ret ?: describe_types(fresh, err);
	if (ret)
		coretally_catalog_close(fresh);
	else
		*catalog = fresh;
	return ret;
}

void coretally_catalog_close(struct coretally_catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < MAX_CORE_TYPES; i++)
		free((char *)catalog->types[i].cpus);
	resolver_free(catalog->resolver);
	machine_free(catalog->machine);
	free(catalog);
}

const struct coretally_core_type *
coretally_catalog_core_type(const struct coretally_catalog *catalog, size_t index)
{
	return catalog && index < catalog->machine->nr_types ? &catalog->types[index] : NULL;
}

struct listing {
	const struct machine *machine;
	const char *pattern;
	struct table seen;
	coretally_event_name_fn visit;
	void *ctx;
	struct coretally_error *err;
};

static bool is_wanted(const char *pattern, const struct coretally_event_name *name)
{
	if (!pattern)
		return true;
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name->name, FNM_CASEFOLD) ||
		       !fnmatch(pattern, name->spelling, FNM_CASEFOLD);
	return strcasestr(name->spelling, pattern) || !strcasecmp(name->pmu, pattern) ||
	       !strcasecmp(name->source, pattern);
}

/* Sources are walked in the order in which they answer, so the first with a name owns it. */
static int note_name(struct listing *listing, const struct coretally_event_name *name, bool *is_new)
{
	autofree char *key = text_format("%s/%s/%d", name->pmu, name->name, name->is_metric);

	for (char *c = key; c && *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return key && table_insert(&listing->seen, key, strlen(key), is_new) ?
		       0 :
		       error_no_memory(listing->err);
}

static void find_types(const struct machine *machine, const struct pmu *pmu, const char **names)
{
	for (size_t i = 0; pmu && !pmu->has_cpumask && i < machine->nr_types; i++)
		if (machine->types[i].pmu == pmu ||
		    cpuset_count_shared(&machine->types[i].cpus, &pmu->cpus))
			*names++ = machine->types[i].name;
	*names = NULL;
}

static int list_name(const struct name *name, void *ctx)
{
	struct listing *listing = ctx;
	const char *types[MAX_CORE_TYPES + 1];
	autofree char *spelling = NULL;
	struct coretally_event_name public = {
		.name = name->name,
		.pmu = name->pmu ? name->pmu->name : TOOL_PMU,
		.source = name->source,
		.description = name->description ?: "",
		.unit = name->unit ?: "",
		.core_types = types,
		.is_metric = name->is_metric,
		.deprecated = name->deprecated,
	};
	bool is_new = false;
	int ret;

	spelling = name->spelling ? NULL : text_format("%s/%s/", public.pmu, name->name);
	public.spelling = name->spelling ?: spelling;
	if (!public.spelling)
		return error_no_memory(listing->err);
	ret = note_name(listing, &public, &is_new);
	if (ret || !is_new || !is_wanted(listing->pattern, &public))
		return ret;
	find_types(listing->machine, name->pmu, types);
	return listing->visit(&public, listing->ctx);
}

int coretally_catalog_list(struct coretally_catalog *catalog, const char *pattern,
			   coretally_event_name_fn visit, void *ctx, struct coretally_error *err)
{
	struct listing listing = {
		.pattern = pattern, .seen.value_size = 1, .visit = visit, .ctx = ctx, .err = err
	};
	int ret;

	if (!catalog || !visit)
		return error_input(err, "the catalogue or the visitor is NULL");
	listing.machine = catalog->machine;
	ret = names_walk(&(struct name_walk){ catalog->resolver, list_name, &listing, err, false });
	table_clear(&listing.seen);
	return ret;
}

static int visit_event(const struct machine *machine, const struct event *event,
		       coretally_encoding_fn visit, void *ctx, struct coretally_error *err)
{
	const union event_attr tool = { .perf = { .type = TOOL_TYPE, .size = sizeof(tool) } };
	struct coretally_encoding public = {
		.event = event->name,
		.pmu = TOOL_PMU,
		.cpus = "",
		.source = "tool",
		.origin = "",
		.unit = event->unit,
		.scale = event->scale,
		.attr = &tool.perf,
		.group = event->group,
		.is_snapshot = event->is_snapshot,
		.per_package = event->per_package,
	};
	int ret = event->scope == EVENT_OF_TOOL ? visit(&public, ctx) : 0;

	for (size_t i = 0; !ret && i < event->nr_encodings; i++) {
		const struct encoding *encoding = &event->encodings[i];
		struct cpuset cpus = encoding->pmu->cpus;
		autofree char *cpu_list = NULL;

		cpuset_intersect(&cpus, &machine->present);
		cpu_list = cpuset_format(&cpus);
		if (!cpu_list)
			return error_no_memory(err);
		public.pmu = encoding->pmu->name;
		public.cpus = cpu_list;
		public.source = encoding->source;
		public.origin = encoding->origin ?: "";
		public.attr = &encoding->attr.perf;
		public.config3 = encoding->attr.config3;
		ret = visit(&public, ctx);
	}
	return ret;
}

int coretally_catalog_encode(struct coretally_catalog *catalog, const char *events,
			     coretally_encoding_fn visit, void *ctx, struct coretally_error *err)
{
	struct event_list list = {};
	int ret;

	if (!catalog || !events || !visit)
		return error_input(err, "the catalogue, the events or the visitor is NULL");
	ret = resolver_parse(catalog->resolver, events, &list, err);
	for (size_t i = 0; !ret && i < list.count; i++)
		ret = visit_event(catalog->machine, &list.events[i], visit, ctx, err);
	event_list_clear(&list);
	return ret;
}
