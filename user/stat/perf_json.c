// SPDX-License-Identifier: MIT
/* perf stat's -j format. Scripts also match it as text, so spaces and decimals are perf's. */
#include <inttypes.h>
#include <stdarg.h>

#include "base/clock.h"
#include "base/error.h"
#include "output/json.h"
#include "stat/perf_format.h"

struct object {
	FILE *out;
	bool has_members;
};

static void print_string(FILE *out, const char *bytes)
{
	json_t *string = json_text(bytes);

	json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(string);
}

static void add_key(struct object *object, const char *key)
{
	fputs(object->has_members ? ", " : "{", object->out);
	object->has_members = true;
	print_string(object->out, key);
	fputs(" : ", object->out);
}

static void add_string(struct object *object, const char *key, const char *bytes)
{
	add_key(object, key);
	print_string(object->out, bytes);
}

/* @format gives valid JSON by itself. */
printf_like(3) static void add(struct object *object, const char *key, const char *format, ...)
{
	va_list args;

	add_key(object, key);
	va_start(args, format);
	vfprintf(object->out, format, args);
	va_end(args);
}

static struct object begin(const struct perf_writer *writer, const struct perf_line *line)
{
	struct object object = { .out = writer->out };
	char task[96];

	if (writer->has_time)
		add(&object, "interval", "%" PRIu64 ".%09" PRIu64, line->time_ns / NS_PER_SEC,
		    line->time_ns % NS_PER_SEC);
	if (line->core) {
		add_string(&object, "core", line->core);
	} else if (writer->split == SPLIT_CPU) {
		add(&object, "cpu", "\"%d\"", line->id);
	} else if (split_by_topology(writer->split)) {
		add_string(&object, split_name(writer->split), line->aggr);
		add(&object, writer->version == PERF_7_3 ? "counters" : "aggregate-number", "%d",
		    line->nr_cpus);
	} else if (split_by_task(writer->split)) {
		snprintf(task, sizeof(task), "%s-%d", line->aggr, line->id);
		add_string(&object, split_name(writer->split), task);
	}
	return object;
}

static void end_with_metric(struct object *object, const struct perf_metric *metric)
{
	add(object, "metric-value", "\"%f\"", metric ? metric->value : 0);
	add_string(object, "metric-unit", metric ? metric->unit : "");
	fputs("}\n", object->out);
}

static void print_count(const struct perf_writer *writer, const struct perf_line *line)
{
	struct object object = begin(writer, line);

	if (line->missing)
		add_string(&object, "counter-value", line->missing);
	else
		add(&object, "counter-value", "\"%f\"", line->value);
	add_string(&object, "unit", line->unit);
	add_string(&object, "event", line->event);
	if (line->cgroup)
		add_string(&object, "cgroup", line->cgroup);
	if (writer->has_spread)
		add(&object, "variance", "%.2f", line->spread_percent);
	add(&object, "event-runtime", "%" PRIu64, line->running_ns);
	add(&object, "pcnt-running", "%.2f", line->running_percent);
	end_with_metric(&object, line->nr_metrics ? line->metrics : NULL);

	for (size_t i = 1; i < line->nr_metrics; i++) {
		object = begin(writer, line);
		end_with_metric(&object, &line->metrics[i]);
	}
}

static void print_metric_values(const struct perf_writer *writer, const struct perf_line *line)
{
	struct object object = begin(writer, line);
	bool any = false;

	if (line->cgroup)
		add_string(&object, "cgroup", line->cgroup);
	for (size_t i = 0; i < line->nr_metrics; i++) {
		const struct perf_metric *metric = &line->metrics[i];

		if (metric->known)
			add(&object, metric->unit, "\"%.*f\"", metric->decimals, metric->value);
		any |= metric->known;
	}
	if (!any)
		add_string(&object, "metric-value", "none");
	fputs("}\n", writer->out);
}

void perf_json_warning(const struct perf_writer *writer, const char *text)
{
	struct object object = { .out = writer->out };

	add_string(&object, "warning", text);
	fputs("}\n", writer->out);
}

const struct perf_format perf_json = {
	.count = print_count,
	.metric_values = print_metric_values,
};
