// SPDX-License-Identifier: MIT
/* Which source answers for a name, and on which PMUs. */
#include <string.h>

#include "base/cleanup.h"
#include "events/libpfm.h"
#include "events/source.h"
#include "events/suggest.h"
#include "events/tracepoint.h"
#include "events/vendor/vendor.h"

/* The first typed term that would change an encoding, or NULL. */
static const struct term *first_setting(const struct request *request)
{
	for (size_t i = 0; i < request->terms->count; i++) {
		const struct term *term = &request->terms->items[i];

		if (term != request->name_term && !term_is_remark(term))
			return term;
	}
	return NULL;
}

static int refuse_settings(struct request *request, const char *name)
{
	const struct term *term = first_setting(request);

	if (!term)
		return 0;
	request->offset = term->offset;
	return error_hint(
		request->err,
		error_input(request->err, "'%s' cannot take the term '%s'", name, term->key),
		"give the event by its code, as in PMU/event=0x3c,cmask=1/");
}

/* Events of devices and of tasks do not mix under one name, and a CPU gets one of the latter. */
static bool may_join(const struct event *event, const struct pmu *pmu)
{
	const struct pmu *first = event->nr_encodings ? event->encodings[0].pmu : NULL;

	return !first || (!event_attr_on(event, pmu) && ((first->is_core && pmu->is_core) ||
							 (first->has_cpumask && pmu->has_cpumask)));
}

static int lookup_defined(struct request *request, const struct pmu *pmu, const char *name,
			  bool in_tables)
{
	autodefinition struct definition definition = {};
	int ret = in_tables ? vendor_find_event(request->resolver, pmu, name, &definition,
						request->err) :
			      sysfs_find_alias(pmu, name, &definition, request->err);

	return ret ?: encode_terms(request, pmu, &definition);
}

static int lookup_everywhere(struct request *request, const char *name, bool in_tables)
{
	const struct machine *machine = request->resolver->machine;

	for (size_t i = 0; i < machine->nr_pmus; i++) {
		const struct pmu *pmu = &machine->pmus[i];
		int ret;

		/* A device that sysfs names needs no table. */
		if (!may_join(request->event, pmu) ||
		    (in_tables && !pmu->is_core && request->event->nr_encodings &&
		     !strcmp(request->event->encodings[0].source, "sysfs")))
			continue;
		ret = lookup_defined(request, pmu, name, in_tables);
		if (ret < 0)
			return ret;
	}
	return request->event->nr_encodings ? 0 : NOT_FOUND;
}

static int lookup_raw(struct request *request, uint64_t config)
{
	const struct machine *machine = request->resolver->machine;
	autofree char *terms = text_format("config=%#llx", (unsigned long long)config);
	const struct definition definition = { .source = "raw", .terms = terms, .scale = 1 };
	int ret = terms ? 0 : error_no_memory(request->err);

	for (size_t i = 0; !ret && i < core_pmu_count(machine); i++)
		ret = encode_terms(request, core_pmu_at(machine, i), &definition);
	return ret;
}

static int lookup_plain(struct request *request, const char *name)
{
	struct generic generic;
	bool is_generic = generic_find(name, &generic);
	uint64_t config;
	int ret;

	if (tool_event_exists(name)) {
		request->event->scope = EVENT_OF_TOOL;
		request->event->unit = strdup("ns");
		return request->event->unit ? refuse_settings(request, name) :
					      error_no_memory(request->err);
	}
	if (is_generic && !first_setting(request))
		return generic_encode(request, generic, NULL);
	ret = lookup_everywhere(request, name, false);
	if (ret < 0)
		return ret;
	if (is_generic)
		return ret ? refuse_settings(request, name) : 0;
	if (ret && raw_parse(name, &config))
		return lookup_raw(request, config);
	return lookup_everywhere(request, name, true);
}

/* Finds the term that names an event: one with no value that is neither a field nor rNNNN. */
static int find_name_term(struct request *request, const struct pmu *pmu)
{
	request->name_term = NULL;
	for (size_t i = 0; i < request->terms->count; i++) {
		const struct term *term = &request->terms->items[i];
		struct field field;
		uint64_t config;
		int ret;

		if (term->value || term_is_remark(term) || raw_parse(term->key, &config))
			continue;
		ret = sysfs_find_field(request->resolver, pmu, term->key, &field, request->err);
		if (ret == NOT_FOUND)
			request->name_term = term;
		if (ret)
			return ret < 0 ? ret : 0;
	}
	return 0;
}

static int lookup_on_pmu(struct request *request, const struct pmu *pmu)
{
	int ret = find_name_term(request, pmu);
	struct generic generic;
	const char *name;
	bool is_generic;

	if (ret || !request->name_term)
		return ret ?: encode_terms(request, pmu, NULL);
	name = request->name_term->key;
	is_generic = generic_find(name, &generic);
	ret = is_generic && !first_setting(request) ? generic_encode(request, generic, pmu) :
						      NOT_FOUND;
	if (ret == NOT_FOUND)
		ret = lookup_defined(request, pmu, name, false);
	if (ret == NOT_FOUND && is_generic && pmu->is_core)
		return refuse_settings(request, name) ?: NOT_FOUND;
	return ret == NOT_FOUND ? lookup_defined(request, pmu, name, true) : ret;
}

/* Drops the encodings on other PMUs than those that @pattern names. */
static int keep_pmus(struct request *request, const char *pattern, const char *name)
{
	const struct pmu *exact = machine_find_pmu(request->resolver->machine, pattern);
	struct event *event = request->event;
	size_t kept = 0;

	for (size_t i = 0; i < event->nr_encodings; i++) {
		struct encoding *encoding = &event->encodings[i];

		if (exact ? encoding->pmu == exact : pmu_matches(encoding->pmu, pattern))
			event->encodings[kept++] = *encoding;
		else
			free(encoding->origin);
	}
	event->nr_encodings = kept;
	if (kept)
		return 0;
	return error_hint(request->err,
			  error_input(request->err, "%.200s has no event '%.200s'", pattern, name),
			  "'coretally encode' with the name alone shows the PMUs that have it");
}

/* One of libpfm4's names between a PMU's slashes. Its "c=1" has been taken for a term. */
static int lookup_libpfm_on(struct request *request, const char *pattern, const struct term *term)
{
	autofree char *name =
		text_format("%s%s%s", term->key, term->value ? "=" : "", term->value ?: "");
	int ret = name ? libpfm_encode(request, name) : error_no_memory(request->err);

	request->name_term = term;
	return ret ?: refuse_settings(request, name) ?: keep_pmus(request, pattern, name);
}

static int lookup_qualified(struct request *request, const char *pattern)
{
	const struct machine *machine = request->resolver->machine;
	const struct pmu *exact = machine_find_pmu(machine, pattern), *tried = NULL;

	if (!machine->nr_core_pmus && !strcasecmp(pattern, core_pmu_at(machine, 0)->name))
		exact = core_pmu_at(machine, 0);
	for (size_t i = 0; i < (exact ? 1 : machine->nr_pmus); i++) {
		const struct pmu *pmu = exact ?: &machine->pmus[i];
		int ret;

		if (!pmu_matches(pmu, exact ? "*" : pattern) || !may_join(request->event, pmu))
			continue;
		tried = pmu;
		if (request->terms->count && strchr(request->terms->items->key, ':')) {
			request->name_term = request->terms->items;
			break;
		}
		ret = lookup_on_pmu(request, pmu);
		if (ret < 0)
			return ret;
	}
	if (request->event->nr_encodings)
		return 0;
	if (!tried || !request->name_term)
		return NOT_FOUND;
	request->offset = request->name_term->offset;
	if (!lookup_libpfm_on(request, pattern, request->name_term))
		return 0;
	return refuse_event(request->resolver, request->name_term->key, tried, request->err);
}

static int lookup_slashes(struct request *request, const struct spec *spec)
{
	int ret = lookup_qualified(request, spec->head);

	if (ret == NOT_FOUND && !strcasecmp(spec->head, "tool") && spec->terms.count &&
	    tool_event_exists(spec->terms.items->key)) {
		request->name_term = spec->terms.items;
		return lookup_plain(request, request->name_term->key);
	}
	if (ret == NOT_FOUND)
		ret = strchr(spec->head, ':') ? tracepoint_encode(request, spec->head) :
						lookup_plain(request, spec->head);
	return ret == NOT_FOUND ? refuse_pmu(request->resolver, spec->head, request->err) : ret;
}

/* libpfm4 has its own meanings for some of the @modifiers, and goes first with them. */
static int lookup_libpfm(struct request *request, const struct spec *spec, const char **modifiers)
{
	autofree char *stem = strndup(spec->head, strcspn(spec->head, ":"));
	struct generic generic;
	int ret;

	if (*modifiers && !libpfm_encode(request, spec->text)) {
		*modifiers = NULL;
		return 0;
	}
	ret = libpfm_encode(request, spec->head);
	/* It knows the generic names too, but a mistake in one is better told in perf's terms. */
	return ret == -EINVAL && stem && generic_find(stem, &generic) ? NOT_FOUND : ret;
}

/* Whether what comes before the first colon of @name is an event by itself. */
static bool starts_with_event(struct resolver *resolver, const char *name)
{
	__attribute__((cleanup(event_clear))) struct event event = {};
	autofree char *stem = strndup(name, strcspn(name, ":"));
	const struct term_list none = {};
	struct request request = { .resolver = resolver, .terms = &none, .event = &event };
	int ret = stem && *stem ? lookup_plain(&request, stem) : -EINVAL;

	return (ret == NOT_FOUND ? libpfm_encode(&request, stem) : ret) == 0;
}

int lookup_spec(struct request *request, const struct spec *spec)
{
	bool has_colon = strchr(spec->head, ':');
	const char *modifiers = spec->modifiers;
	struct event *event = request->event;
	int ret;

	if (spec->has_slashes)
		ret = lookup_slashes(request, spec);
	else
		ret = has_colon ? tracepoint_encode(request, spec->head) :
				  lookup_plain(request, spec->head);
	if (!ret && !first_setting(request))
		event->role =
			event_role_of(request->name_term ? request->name_term->key : spec->head);
	if (ret == NOT_FOUND)
		ret = lookup_libpfm(request, spec, &modifiers);
	if (ret == NOT_FOUND && has_colon)
		return refuse_colon_name(request, spec->head,
					 starts_with_event(request->resolver, spec->head));
	if (ret == NOT_FOUND)
		return refuse_event(request->resolver, spec->head, NULL, request->err);
	event->names_sides =
		strpbrk(modifiers ?: "", "GH") || strpbrk(spec->group_modifiers ?: "", "GH");
	if (!ret && spec->unit_pmu)
		ret = keep_pmus(request, spec->unit_pmu, spec->head);
	for (size_t i = 0; !ret && i < event->nr_encodings; i++) {
		modifiers_apply(modifiers, &event->encodings[i].attr.perf);
		modifiers_apply(spec->group_modifiers, &event->encodings[i].attr.perf);
	}
	return ret;
}
