// SPDX-License-Identifier: MIT
#include "events/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "events/libpfm.h"
#include "events/names.h"
#include "events/tracepoint.h"
#include "events/vendor/vendor.h"

#define OFFER "did you mean "
#define MAX_OFFERS 3
#define MAX_LENGTH 128 /* of a name that is worth comparing */

struct offers {
	const char *typed;
	const struct pmu *pmu; /* offer only its names, unless this is NULL */
	bool metrics;
	bool is_other_kind; /* the very name is a metric's and not an event's, or the reverse */
	const struct pmu *elsewhere; /* another PMU that has the very name */
	size_t count, distances[MAX_OFFERS];
	char names[MAX_OFFERS][MAX_LENGTH];
};

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) ||
	       (strchr("-_.:", a) && strchr("-_.:", b));
}

/* Edits from @a to @b, where swapping two neighbours is one. */
static size_t distance(const char *a, const char *b)
{
	size_t rows[3][MAX_LENGTH + 1] = {}, m = strlen(a), n = strlen(b);

	for (size_t i = 0; i <= m; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3],
		       *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= n; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[m % 3][n];
}

static void consider(struct offers *offers, const char *name)
{
	size_t length = strlen(offers->typed), limit = 1 + length / 4, far, at;

	if (length >= MAX_LENGTH || strlen(name) >= MAX_LENGTH)
		return;
	for (size_t i = 0; i < offers->count; i++)
		if (!strcasecmp(offers->names[i], name))
			return;
	far = distance(offers->typed, name);
	if (length > 2 && !strncasecmp(name, offers->typed, length))
		far = MIN(far, limit);
	for (at = offers->count; at && offers->distances[at - 1] > far;)
		at--;
	if (far > limit || at == MAX_OFFERS)
		return;
	offers->count = MIN(offers->count + 1, MAX_OFFERS);
	for (size_t i = offers->count - 1; i > at; i--) {
		offers->distances[i] = offers->distances[i - 1];
		memcpy(offers->names[i], offers->names[i - 1], MAX_LENGTH);
	}
	offers->distances[at] = far;
	snprintf(offers->names[at], MAX_LENGTH, "%s", name);
}

static int consider_name(const struct name *name, void *ctx)
{
	struct offers *offers = ctx;
	const char *model_end = strstr(name->name, "::");

	if (name->is_metric != offers->metrics) {
		offers->is_other_kind |= !strcasecmp(name->name, offers->typed);
		return 0;
	}
	if (offers->pmu && name->pmu != offers->pmu) {
		if (!offers->elsewhere && !strcasecmp(name->name, offers->typed))
			offers->elsewhere = name->pmu;
	} else if (!model_end || strstr(offers->typed, "::")) {
		consider(offers, name->name);
	} else if (!offers->pmu && strncmp(name->name, "perf::", 6) != 0) {
		consider(offers, model_end + 2);
	}
	return 0;
}

static void hint_offers(const struct offers *offers, struct coretally_error *err)
{
	size_t count = offers->count;

	while (count > 1 && offers->distances[count - 1] > offers->distances[0] + 2)
		count--;
	if (count)
		error_add_hint(err, OFFER "%s%s%s%s%s?", offers->names[0], count > 2 ? ", " : "",
			       count > 2 ? offers->names[1] : "", count > 1 ? " or " : "",
			       count > 1 ? offers->names[count - 1] : "");
}

/* The walk reads every table, so it also finds the broken one that hid the name. */
static int gather(struct resolver *resolver, struct offers *offers, struct coretally_error *err)
{
	return names_walk(&(struct name_walk){ resolver, consider_name, offers, err, true });
}

static void hint_sources(struct resolver *resolver, const struct offers *offers,
			 struct coretally_error *err)
{
	if (offers->count && offers->distances[0] <= 1)
		return;
	if (!resolver->machine->nr_core_pmus)
		error_add_hint(
			err,
			"this machine has no core PMU, so it cannot count a vendor's core events");
	if (!vendor_hint_if_missing(resolver, err) && !offers->count)
		error_add_hint(err, "'coretally list%s' shows every name",
			       offers->metrics ? " --metrics" : "");
	if (!LIBPFM_BUILT_IN && !offers->metrics)
		error_add_hint(
			err, "this build has no libpfm4 (NO_LIBPFM4=1), and so none of its names");
}

int refuse_event(struct resolver *resolver, const char *name, const struct pmu *pmu,
		 struct coretally_error *err)
{
	struct offers offers = { .typed = name, .pmu = pmu };
	int ret = err ? gather(resolver, &offers, err) : 0;

	if (ret)
		return ret;
	if (pmu)
		error_input(err, "%s has no event or field '%.200s'", pmu->name, name);
	else
		error_input(err, "unknown event '%.200s'", name);
	if (offers.is_other_kind)
		return error_hint(err, -EINVAL, "it is a metric: give it to -M");
	if (offers.elsewhere)
		return error_hint(err, -EINVAL, "%s has it: try %s/%s/", offers.elsewhere->name,
				  offers.elsewhere->name, name);
	hint_offers(&offers, err);
	hint_sources(resolver, &offers, err);
	return -EINVAL;
}

int refuse_metric(struct resolver *resolver, const char *name, struct coretally_error *err)
{
	struct offers offers = { .typed = name, .metrics = true };
	int ret = gather(resolver, &offers, err);

	if (ret)
		return ret;
	error_input(err, "unknown metric or metric group '%.200s'", name);
	if (offers.is_other_kind)
		return error_hint(err, -EINVAL, "it is an event: give it to -e");
	hint_offers(&offers, err);
	hint_sources(resolver, &offers, err);
	return -EINVAL;
}

int refuse_pmu(struct resolver *resolver, const char *name, struct coretally_error *err)
{
	struct offers offers = { .typed = name };

	for (size_t i = 0; i < resolver->machine->nr_pmus; i++)
		consider(&offers, resolver->machine->pmus[i].name);
	error_input(err, "unknown PMU '%.200s'", name);
	hint_offers(&offers, err);
	if (!offers.count)
		error_add_hint(err, "'coretally list' shows this machine's PMUs and their events");
	return -EINVAL;
}

int refuse_colon_name(struct request *request, const char *name, bool starts_with_event)
{
	size_t length = strcspn(name, ":");
	const char *rest = name + length + 1;
	struct coretally_error *err = request->err, why;
	bool may_be_tracepoint = *rest && !strchr(rest, ':') && !isupper((unsigned char)*name);
	int ret;

	if (!strncasecmp(name, "mem:", strlen("mem:")))
		return error_hint(err, error_input(err, "breakpoints are not supported"),
				  "count them with perf stat");
	if (!LIBPFM_BUILT_IN && *rest == ':')
		return error_hint(
			err, error_input(err, "this build has no libpfm4 for '%.200s'", name),
			"build it without NO_LIBPFM4=1, or use the name from the vendor's tables");
	if (starts_with_event && *rest != ':') {
		request->offset += length + 1 + modifiers_span(rest);
		error_input(err, "'%.200s' is not a modifier of %.*s", rest, (int)MIN(length, 200),
			    name);
		error_add_hint(err, "the modifiers are u k h I G H p P S D W e b");
		if (!LIBPFM_BUILT_IN)
			error_add_hint(
				err,
				"this build has no libpfm4 (NO_LIBPFM4=1), and so none of its masks");
		return -EINVAL;
	}
	ret = refuse_event(request->resolver, name, NULL, err);
	if (err && err->bad_input && may_be_tracepoint &&
	    tracepoint_check_access(request->resolver->machine, &why)) {
		struct coretally_error others = *err;

		error_hint(err, ret, "%s; %s", why.message, why.hint);
		if (!strncmp(others.hint, OFFER, strlen(OFFER)))
			error_add_hint(err, "%s", others.hint);
	}
	return ret;
}
