// SPDX-License-Identifier: MIT
/* From terms to the bits of perf_event_attr. */
#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/source.h"

void definition_clear(struct definition *definition)
{
	free(definition->terms);
	free(definition->origin);
	free(definition->unit);
	*definition = (struct definition){};
}

struct encoding *encoding_add(struct event *event, const struct pmu *pmu, const char *source,
			      const char *origin)
{
	struct encoding *encoding = array_push(event->encodings, event->nr_encodings);

	if (!encoding)
		return NULL;
	encoding->pmu = pmu;
	encoding->source = source;
	encoding->attr.perf.type = pmu->type;
	encoding->attr.perf.size = sizeof(encoding->attr);
	encoding->origin = origin ? strdup(origin) : NULL;
	return origin && !encoding->origin ? NULL : encoding;
}

bool raw_parse(const char *name, uint64_t *config)
{
	size_t digits;

	if (*name != 'r' && *name != 'R')
		return false;
	name += strncasecmp(name + 1, "0x", 2) ? 1 : 3;
	digits = strspn(name, "0123456789abcdefABCDEF");
	if (!digits || name[digits] || digits - strspn(name, "0") > 16)
		return false;
	*config = strtoull(name, NULL, 16);
	return true;
}

bool term_is_remark(const struct term *term)
{
	static const char *const keys[] = { "name", "metric-id", "period", "freq" };

	for (size_t i = 0; term->value && i < ARRAY_SIZE(keys); i++)
		if (!strcasecmp(term->key, keys[i]))
			return true;
	return !strcasecmp(term->key, "percore");
}

static int refuse_field(const struct pmu *pmu, const char *key, struct coretally_error *err)
{
	autofolder struct folder folder = {};

	if (!strcasecmp(key, "cpu"))
		return error_hint(err, error_input(err, "one event cannot have CPUs of its own"),
				  "leave out cpu=, and choose the CPUs of all events with -C");
	error_input(err, "%s has no field '%s'", pmu->name, key);
	error_hint(err, 0, "its fields are");
	folder_read(&folder, "%s/format", pmu->path);
	for (int i = 0; err && i <= folder.count; i++) {
		size_t used = strlen(err->hint);

		snprintf(err->hint + used, sizeof(err->hint) - used, "%s %s", i ? "," : "",
			 i < folder.count ? folder_name(&folder, i) : "config to config3");
	}
	return -EINVAL;
}

static int apply_term(struct request *request, struct encoding *encoding, const struct term *term)
{
	const struct pmu *pmu = encoding->pmu;
	struct field field = { .mask = UINT64_MAX };
	uint64_t value = 1;
	int ret = sysfs_find_field(request->resolver, pmu, term->key, &field, request->err);

	if (ret == NOT_FOUND) {
		if (term_is_remark(term))
			return 0;
		if (term->value || !raw_parse(term->key, &value))
			return refuse_field(pmu, term->key, request->err);
		field = (struct field){ .mask = UINT64_MAX };
	} else if (ret) {
		return ret;
	}
	ret = term->value ? number_parse(term->value, &value) : 0;
	if (ret == -EINVAL)
		return error_input(request->err, "%s needs a decimal or 0x number, not '%s'",
				   term->key, term->value);
	if (ret || field_set(&field, value, &encoding->attr))
		return error_input(
			request->err,
			"%s is too wide for the field '%s' of %s, whose maximum is %#" PRIx64
			" (%" PRIu64 ")",
			term->value, term->key, pmu->name, field_max(&field), field_max(&field));
	return 0;
}

static bool sets_whole_word(const struct term *term)
{
	struct field field;
	uint64_t config;

	return term->value ? !field_parse(term->key, &field) : raw_parse(term->key, &config);
}

/* A definition's term gives way to the same one typed, and a "?" waits for that. */
static int apply_defined_term(struct request *request, struct encoding *encoding,
			      const struct term *term)
{
	if (term_find(request->terms, term->key))
		return 0;
	if (!term->value || strcmp(term->value, "?") != 0)
		return apply_term(request, encoding, term);
	error_input(request->err, "the parameter '%s' needs a value", term->key);
	return error_hint(request->err, -EINVAL, "add it as a term: %s/NAME,%s=VALUE/",
			  encoding->pmu->name, term->key);
}

static int apply_typed_term(struct request *request, struct encoding *encoding,
			    const struct term *term)
{
	int ret = term == request->name_term ? 0 : apply_term(request, encoding, term);

	if (ret)
		request->offset = term->offset;
	return ret;
}

/* Whole words go first, so that fields land on top of them in whichever order they come. */
static int apply_terms(struct request *request, struct encoding *encoding,
		       const struct term_list *terms,
		       int (*apply)(struct request *, struct encoding *, const struct term *))
{
	int ret = 0;

	for (size_t i = 0; !ret && i < terms->count; i++)
		if (sets_whole_word(&terms->items[i]))
			ret = apply(request, encoding, &terms->items[i]);
	for (size_t i = 0; !ret && i < terms->count; i++)
		if (!sets_whole_word(&terms->items[i]))
			ret = apply(request, encoding, &terms->items[i]);
	return ret;
}

static int apply_definition(struct request *request, struct encoding *encoding,
			    const struct definition *definition)
{
	__attribute__((cleanup(term_list_clear))) struct term_list terms = {};
	struct event *event = request->event;

	if (syntax_parse_terms(definition->terms, &terms, NULL) || !terms.count)
		return error_set(request->err, EINVAL, "%s does not define the event as terms",
				 definition->origin);
	if (event->nr_encodings == 1) {
		event->scale = definition->scale;
		event->is_snapshot = definition->is_snapshot;
		event->per_package = definition->per_package;
		event->unit = strdup(definition->unit ?: "");
		if (!event->unit)
			return error_no_memory(request->err);
	} else if (event->scale != definition->scale) {
		return error_hint(request->err,
				  error_input(request->err,
					      "%s and %s scale this event differently",
					      event->encodings[0].pmu->name, encoding->pmu->name),
				  "name it once for each, as PMU/NAME/");
	}
	return apply_terms(request, encoding, &terms, apply_defined_term);
}

int encode_terms(struct request *request, const struct pmu *pmu,
		 const struct definition *definition)
{
	const char *source = definition ? definition->source : "sysfs";
	struct encoding *encoding;
	int ret;

	for (size_t i = 0; !definition && i < request->terms->count; i++)
		if (sets_whole_word(&request->terms->items[i]))
			source = "raw";
	encoding =
		encoding_add(request->event, pmu, source, definition ? definition->origin : NULL);
	if (!encoding)
		return error_no_memory(request->err);
	ret = definition ? apply_definition(request, encoding, definition) : 0;
	return ret ?: apply_terms(request, encoding, request->terms, apply_typed_term);
}
