// SPDX-License-Identifier: MIT
/* coretally encode: what a name resolves to on each PMU. */
#include <inttypes.h>
#include <linux/perf_event.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "output/json.h"

static const struct usage usage = {
	.synopsis = "encode [OPTION]... EVENT...",
	.about = "Shows the perf_event_attr of each event on each PMU, and where it came from.",
	.takes = TAKES_EVENTS | TAKES_TABLES | TAKES_CORE_TYPES | TAKES_ROOT | TAKES_JSON |
		 TAKES_OUTPUT | TAKES_OPERANDS,
};

#define NR_CONFIGS 4
#define NR_FLAGS 10

struct details {
	struct {
		const char *name;
		uint64_t value;
	} configs[NR_CONFIGS], flags[NR_FLAGS];
};

static struct details details_of(const struct coretally_encoding *encoding)
{
	const struct perf_event_attr *attr = encoding->attr;

	return (struct details){
		.configs = {
			{ "config", attr->config },
			{ "config1", attr->config1 },
			{ "config2", attr->config2 },
			{ "config3", encoding->config3 },
		},
		.flags = {
			{ "exclude_user", attr->exclude_user },
			{ "exclude_kernel", attr->exclude_kernel },
			{ "exclude_hv", attr->exclude_hv },
			{ "exclude_idle", attr->exclude_idle },
			{ "exclude_host", attr->exclude_host },
			{ "exclude_guest", attr->exclude_guest },
			{ "pinned", attr->pinned },
			{ "exclusive", attr->exclusive },
			{ "snapshot", encoding->is_snapshot },
			{ "per_package", encoding->per_package },
		},
	};
}

static int print_json(const struct coretally_encoding *encoding, void *out)
{
	struct details details = details_of(encoding);
	json_t *line =
		json_pack("{so so sI}", "event", json_text(encoding->event), "pmu",
			  json_text(encoding->pmu), "type", (json_int_t)encoding->attr->type);
	int failed = 0;

	for (size_t i = 0; i < NR_CONFIGS; i++)
		failed |= json_object_set_new(line, details.configs[i].name,
					      json_sprintf("0x%" PRIx64, details.configs[i].value));
	for (size_t i = 0; i < NR_FLAGS; i++)
		failed |= json_object_set_new(line, details.flags[i].name,
					      json_boolean(details.flags[i].value));
	failed |= json_object_update_new(
		line, json_pack("{si so ss so so ss so}", "precise_ip",
				(int)encoding->attr->precise_ip, "group",
				encoding->group < 0 ? json_null() : json_integer(encoding->group),
				"cpus", encoding->cpus, "scale",
				encoding->scale == 1 ? json_integer(1) : json_real(encoding->scale),
				"unit", json_text(encoding->unit), "source", encoding->source,
				"origin", json_text(encoding->origin)));
	if (failed) {
		json_decref(line);
		return -ENOMEM;
	}
	/* A scale must keep all of its digits. */
	json_dumpf(line, out, JSON_COMPACT | JSON_REAL_PRECISION(17));
	fputc('\n', out);
	json_decref(line);
	return 0;
}

static int print_text(const struct coretally_encoding *encoding, void *out)
{
	autofree char *event = text_printable(encoding->event),
		      *pmu = text_printable(encoding->pmu);
	autofree char *origin = text_printable(encoding->origin),
		      *unit = text_printable(encoding->unit);
	struct details details = details_of(encoding);

	if (!event || !pmu || !origin || !unit)
		return -ENOMEM;
	fprintf(out, "%s on %s%s%s\n  type=%u", event, pmu, *encoding->cpus ? ", CPUs " : "",
		encoding->cpus, encoding->attr->type);
	for (size_t i = 0; i < NR_CONFIGS; i++)
		if (!i || details.configs[i].value)
			fprintf(out, " %s=0x%" PRIx64, details.configs[i].name,
				details.configs[i].value);
	for (size_t i = 0; i < NR_FLAGS; i++)
		if (details.flags[i].value)
			fprintf(out, " %s", details.flags[i].name);
	if (encoding->attr->precise_ip)
		fprintf(out, " precise_ip=%d", (int)encoding->attr->precise_ip);
	if (encoding->group >= 0)
		fprintf(out, " group=%d", encoding->group);
	if (encoding->scale != 1)
		fprintf(out, " scale=%g", encoding->scale);
	fprintf(out, "%s%s\n  from %s%s%s\n", *unit ? " unit=" : "", unit, encoding->source,
		*origin ? ": " : "", origin);
	return 0;
}

static int encode(struct options *options)
{
	struct coretally_catalog *catalog = NULL;
	struct coretally_error err;
	FILE *out = NULL;
	int ret = 0;

	error_no_memory(&err); /* the only way in which printing fails */
	for (char **word = options->operands; !ret && word && *word; word++)
		ret = option_join(*word, &options->events, &err);
	if (!ret && !options->events)
		ret = error_hint(&err, error_input(&err, "no event to encode"),
				 "try 'coretally encode cycles:u', or 'coretally list' for names");
	ret = ret ?: options_open_catalog(options, &catalog, &err);
	ret = ret ?: options_open_output(options, &out, &err);
	if (!ret)
		ret = coretally_catalog_encode(
			catalog, options->events,
			options->format == FORMAT_JSON ? print_json : print_text, out, &err);
	coretally_catalog_close(catalog);
	return ret ? report_error(&err) : report_output_status(out);
}

const struct command encode_command = { "encode", "show what an event's name resolves to", &usage,
					encode };
