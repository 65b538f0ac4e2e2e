// SPDX-License-Identifier: MIT
/* perf stat's -x format. It has no quoting, so a separator within a name is written as \xNN. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "stat/perf_format.h"

/* Prints a field and the separator after it. */
printf_like(2) static void field(const struct perf_writer *writer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(writer->out, format, args);
	va_end(args);
	fputs(writer->separator, writer->out);
}

static void print_name(const struct perf_writer *writer, const char *bytes)
{
	autofree char *text = text_printable(bytes);

	for (const char *c = text ? text : "?"; *c; c++) {
		/* A line that began with '#' would pass for a comment. */
		if (strchr(writer->separator, *c) || *c == '"' || (c == text && *c == '#'))
			fprintf(writer->out, "\\x%02x", (unsigned char)*c);
		else
			fputc(*c, writer->out);
	}
}

static void name_field(const struct perf_writer *writer, const char *bytes)
{
	print_name(writer, bytes);
	fputs(writer->separator, writer->out);
}

static void print_prefix(const struct perf_writer *writer, const struct perf_line *line)
{
	if (writer->has_time)
		field(writer, "%" PRIu64 ".%09" PRIu64, line->time_ns / NS_PER_SEC,
		      line->time_ns % NS_PER_SEC);
	else if (writer->is_summary)
		field(writer, "summary");

	if (line->core) {
		field(writer, "%s", line->core);
	} else if (writer->split == SPLIT_CPU) {
		field(writer, "CPU%d", line->id);
	} else if (split_by_topology(writer->split)) {
		field(writer, "%s", line->aggr);
		field(writer, "%d", line->nr_cpus);
	} else if (split_by_task(writer->split)) {
		print_name(writer, line->aggr);
		field(writer, "-%d", line->id);
	}
}

static void metric_field(const struct perf_writer *writer, const struct perf_metric *metric)
{
	if (metric->known)
		fprintf(writer->out, "%.*f", metric->decimals, metric->value);
	fputs(writer->separator, writer->out);
}

static void print_count(const struct perf_writer *writer, const struct perf_line *line)
{
	int fields_before_metric = 5 + !!line->cgroup + writer->has_spread;

	print_prefix(writer, line);
	if (line->missing)
		field(writer, "%s", line->missing);
	else
		field(writer, "%.*f", line->decimals, line->value);
	field(writer, "%s", line->unit);
	field(writer, "%s", line->event);
	if (line->cgroup)
		name_field(writer, line->cgroup);
	if (writer->has_spread)
		field(writer, "%.2f%%", line->spread_percent);
	field(writer, "%" PRIu64, line->running_ns);
	field(writer, "%.2f", line->running_percent);

	if (!line->nr_metrics)
		fprintf(writer->out, "%s\n", writer->separator);
	for (size_t i = 0; i < line->nr_metrics; i++) {
		if (i) {
			print_prefix(writer, line);
			for (int n = 0; n < fields_before_metric; n++)
				fputs(writer->separator, writer->out);
		}
		metric_field(writer, &line->metrics[i]);
		fprintf(writer->out, "%s\n", line->metrics[i].unit);
	}
}

static void print_metric_names(const struct perf_writer *writer, const struct perf_line *line)
{
	if (writer->has_time || writer->is_summary)
		field(writer, "time");
	if (writer->split == SPLIT_CPU) {
		field(writer, "cpu");
	} else if (split_by_topology(writer->split)) {
		field(writer, "%s", split_name(writer->split));
		field(writer, "cpus");
	} else if (split_by_task(writer->split)) {
		field(writer, "comm-pid");
	}
	if (line->cgroup)
		field(writer, "cgroup");
	for (size_t i = 0; i < line->nr_metrics; i++)
		field(writer, "%s", line->metrics[i].unit);
	fputc('\n', writer->out);
}

static void print_metric_values(const struct perf_writer *writer, const struct perf_line *line)
{
	print_prefix(writer, line);
	if (line->cgroup)
		name_field(writer, line->cgroup);
	for (size_t i = 0; i < line->nr_metrics; i++)
		metric_field(writer, &line->metrics[i]);
	fputc('\n', writer->out);
}

const struct perf_format perf_csv = {
	.count = print_count,
	.metric_names = print_metric_names,
	.metric_values = print_metric_values,
};
