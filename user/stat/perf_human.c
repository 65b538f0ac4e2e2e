// SPDX-License-Identifier: MIT
/* perf stat's format for people. Scripts cut it up too, so its columns are perf's. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "stat/series.h"

enum {
	VALUE_WIDTH = 18,
	EVENT_WIDTH = 32,
	CGROUP_WIDTH = 16,
	METRIC_WIDTH = 38,
	METRIC_COLUMN_WIDTH = 20,
	COMM_WIDTH = 16,
	ID_WIDTH = 7,
	CPUS_WIDTH = 4,
	PERCENT_PER_MARK = 5,
	MAX_MARKS = 100,
};

static const int name_widths[] = {
	[SPLIT_NONE] = 0,
	[SPLIT_CPU] = 6,
	[SPLIT_CORE] = 18,
	[SPLIT_CLUSTER] = 20,
	[SPLIT_CACHE] = 22,
	[SPLIT_DIE] = 12,
	[SPLIT_SOCKET] = 6,
	[SPLIT_NODE] = 6,
	[SPLIT_THREAD] = COMM_WIDTH + 1 + ID_WIDTH,
	[SPLIT_PROCESS] = COMM_WIDTH + 1 + ID_WIDTH,
};

/* A negative @width pads on the right. */
static void print_name(FILE *out, const char *bytes, int width)
{
	autofree char *text = text_printable(bytes);

	fprintf(out, "%*s", width, text ? text : "?");
}

static void print_time(const struct perf_writer *writer, uint64_t ns)
{
	if (writer->has_time)
		fprintf(writer->out, "%6" PRIu64 ".%09" PRIu64 " ", ns / NS_PER_SEC,
			ns % NS_PER_SEC);
}

static void print_aggr(const struct perf_writer *writer, const struct perf_line *line)
{
	if (line->core) {
		fprintf(writer->out, "%-*s ", name_widths[SPLIT_CORE], line->core);
	} else if (writer->split == SPLIT_CPU) {
		fprintf(writer->out, "CPU%-3d ", line->id);
	} else if (split_by_topology(writer->split)) {
		fprintf(writer->out, "%-*s %*d ", name_widths[writer->split], line->aggr,
			CPUS_WIDTH, line->nr_cpus);
	} else if (split_by_task(writer->split)) {
		print_name(writer->out, line->aggr, COMM_WIDTH);
		fprintf(writer->out, "-%-*d ", ID_WIDTH, line->id);
	}
}

static void print_cgroup(const struct perf_writer *writer, const char *cgroup)
{
	if (!cgroup)
		return;
	fputc(' ', writer->out);
	print_name(writer->out, cgroup, -CGROUP_WIDTH);
}

static void print_value(const struct perf_writer *writer, const struct perf_line *line)
{
	locale_t users = writer->group_digits ? newlocale(LC_NUMERIC_MASK, "", NULL) : NULL;
	locale_t before = uselocale(users);

	fprintf(writer->out, "%'*.*f", VALUE_WIDTH, line->decimals, line->value);
	uselocale(before);
	if (users)
		freelocale(users);
}

static void print_metric_value(FILE *out, const struct perf_metric *metric, int width)
{
	char text[48] = "";

	if (metric->known)
		snprintf(text, sizeof(text), "%.*f%.1s", metric->decimals, metric->value,
			 &metric->suffix);
	fprintf(out, "%*s", width, text);
}

static void print_metric(FILE *out, const struct perf_metric *metric)
{
	fputs(" # ", out);
	print_metric_value(out, metric, 8);
	fputc(' ', out);
	print_name(out, metric->unit, -(METRIC_WIDTH - 12));
}

static void print_count(const struct perf_writer *writer, const struct perf_line *line)
{
	int indent = VALUE_WIDTH + 1 + writer->unit_width + 1 + EVENT_WIDTH +
		     (line->cgroup ? CGROUP_WIDTH + 1 : 0);
	FILE *out = writer->out;

	print_time(writer, line->time_ns);
	print_aggr(writer, line);
	if (line->missing)
		fprintf(out, "%*s", VALUE_WIDTH, line->missing);
	else
		print_value(writer, line);
	fputc(' ', out);
	print_name(out, line->unit, -writer->unit_width);
	fputc(' ', out);
	print_name(out, line->event, -EVENT_WIDTH);
	print_cgroup(writer, line->cgroup);

	if (!line->nr_metrics)
		fprintf(out, "%*s", METRIC_WIDTH, "");
	for (size_t i = 0; i < line->nr_metrics; i++) {
		if (i) {
			fputc('\n', out);
			print_time(writer, line->time_ns);
			print_aggr(writer, line);
			fprintf(out, "%*s", indent, "");
		}
		print_metric(out, &line->metrics[i]);
	}
	if (writer->has_spread && line->spread_percent > 0)
		fprintf(out, "  ( +-%6.2f%% )", line->spread_percent);
	if (line->running_percent < 100)
		fprintf(out, "  (%.2f%%)", line->running_percent);
	fputc('\n', out);
}

static int column_width(const struct perf_metric *metric)
{
	size_t length = strlen(metric->unit);

	return length > METRIC_COLUMN_WIDTH ? (int)length : METRIC_COLUMN_WIDTH;
}

static void print_metric_names(const struct perf_writer *writer, const struct perf_line *line)
{
	int indent = name_widths[writer->split] + (writer->split != SPLIT_NONE) +
		     (split_by_topology(writer->split) ? CPUS_WIDTH + 1 : 0);

	if (!writer->has_time)
		fprintf(writer->out, "%*s", indent, "");
	print_cgroup(writer, line->cgroup ? "" : NULL);
	for (size_t i = 0; i < line->nr_metrics; i++) {
		print_name(writer->out, line->metrics[i].unit, METRIC_COLUMN_WIDTH);
		fputc(' ', writer->out);
	}
	fputc('\n', writer->out);
}

static void print_metric_values(const struct perf_writer *writer, const struct perf_line *line)
{
	print_time(writer, line->time_ns);
	print_aggr(writer, line);
	print_cgroup(writer, line->cgroup);
	for (size_t i = 0; i < line->nr_metrics; i++) {
		print_metric_value(writer->out, &line->metrics[i], column_width(&line->metrics[i]));
		fputc(' ', writer->out);
	}
	fputc('\n', writer->out);
}

const struct perf_format perf_human = {
	.count = print_count,
	.metric_names = print_metric_names,
	.metric_values = print_metric_values,
};

static void print_subject(FILE *out, const struct stat_flags *flags)
{
	const struct options *options = &flags->common;
	const struct id_list *ids = options->pids.count ? &options->pids : &options->tids;

	if (stat_attaches(flags)) {
		fputs(options->pids.count ? "process id '" : "thread id '", out);
		for (size_t i = 0; i < ids->count; i++)
			fprintf(out, "%s%d", i ? "," : "", ids->ids[i]);
	} else if (options->cpus && !options->all) {
		fputs("'CPU(s) ", out);
		print_name(out, options->cpus, 0);
	} else if (stat_targets_cpus(flags)) {
		fputs("'system wide", out);
	} else {
		for (char **word = options->operands; *word; word++) {
			fputc(word == options->operands ? '\'' : ' ', out);
			print_name(out, *word, 0);
		}
	}
	fputc('\'', out);
}

void perf_human_title(const struct perf_writer *writer, const struct stat_flags *flags,
		      uint64_t runs)
{
	fputs("\n Performance counter stats for ", writer->out);
	print_subject(writer->out, flags);
	if (writer->has_spread)
		fprintf(writer->out, " (%" PRIu64 " runs)", runs);
	fputs(":\n\n", writer->out);
}

void perf_human_columns(const struct perf_writer *writer, bool metric_only)
{
	enum perf_split split = writer->split;

	fprintf(writer->out, "#%15s ", "time");
	if (split_by_task(split))
		fprintf(writer->out, "%-*s ", name_widths[split], "            comm-pid");
	else if (split != SPLIT_NONE)
		fprintf(writer->out, "%-*s %s", name_widths[split], split_name(split),
			split_by_topology(split) ? "cpus " : "");
	if (!metric_only)
		fprintf(writer->out, "%*s %*s events\n", VALUE_WIDTH, "counts", writer->unit_width,
			"unit");
}

void perf_human_share(const struct perf_writer *writer, uint64_t time_ns, const char *core_type,
		      double percent)
{
	print_time(writer, time_ns);
	/* After a '#', so that a reader of perf's output does not take it for a count. */
	fprintf(writer->out, "#%*.2f%% of run time on %s\n", VALUE_WIDTH - 2, percent, core_type);
}

/* Each run's time, its distance from the mean, and that distance as a bar. */
static void print_runs(FILE *out, const struct stat_series *series, double mean, int decimals)
{
	int indent = VALUE_WIDTH - snprintf(NULL, 0, "%.*f", decimals, mean);

	fprintf(out, "\n%*s# Table of individual measurements:\n", indent, "");
	for (size_t i = 0; i < series->nr_times; i++) {
		double seconds = (double)series->elapsed_ns[i] / NS_PER_SEC;
		double distance = seconds - mean;
		double marks = fmin(100 * fabs(distance) / seconds / PERCENT_PER_MARK, MAX_MARKS);

		fprintf(out, "%*.*f (%+.*f) #", VALUE_WIDTH, decimals, seconds, decimals, distance);
		for (int mark = 1; mark <= (int)marks; mark++)
			fputc('#', out);
		fputc('\n', out);
	}
	fprintf(out, "\n%*s# Final result:", indent, "");
}

void perf_human_times(const struct perf_writer *writer, const struct stat_series *series,
		      const struct rusage *usage)
{
	const struct stat_counts *totals = &series->totals;
	double error = stat_standard_error(totals->elapsed_squares, totals->runs) / NS_PER_SEC;
	double mean = totals->elapsed_mean / NS_PER_SEC;
	FILE *out = writer->out;

	if (writer->has_spread) {
		/* Three digits of the error, and as many places of the mean. */
		int decimals = error > 0 ? 2 - (int)floor(log10(fmin(error, 1))) : 9;

		if (series->nr_times)
			print_runs(out, series, mean, decimals);
		fprintf(out, "\n%*.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", VALUE_WIDTH,
			decimals, mean, decimals, error, mean > 0 ? 100 * error / mean : 0);
	} else {
		fprintf(out, "\n%*.9f seconds time elapsed\n", VALUE_WIDTH, mean);
	}
	if (usage)
		fprintf(out, "\n%*.9f seconds user\n%*.9f seconds sys\n\n", VALUE_WIDTH,
			(double)timeval_ns(usage->ru_utime) / NS_PER_SEC, VALUE_WIDTH,
			(double)timeval_ns(usage->ru_stime) / NS_PER_SEC);
	fputc('\n', out);
}
