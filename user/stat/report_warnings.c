// SPDX-License-Identifier: MIT
/* What a report says of its own numbers, in a form that a program that reads it can pass over. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "options/messages.h"
#include "stat/report.h"

enum urgency {
	REMARK,	   /* kept out of a file of JSON, which has no comments */
	SHORTFALL, /* the numbers are surely too low, so it stays with them */
};

printf_like(3) static void warn(const struct stat_report *report, enum urgency urgency,
				const char *format, ...)
{
	char text[1024];
	va_list args;

	if (report->flags->quiet)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (report->on_stderr || !report->flags->json || urgency == SHORTFALL)
		report->writer.format->warning(&report->writer, text);
	if (!report->on_stderr)
		report_note("%s", text);
}

static void warn_of_drops(const struct stat_report *report, char *lines)
{
	for (const char *line; (line = strsep(&lines, "\n")) && *line;)
		warn(report, REMARK, "%s", line);
}

void stat_report_losses(struct stat_report *report, const struct stat_counts *counts)
{
	autofree char *lines = NULL;
	size_t size;
	FILE *text = open_memstream(&lines, &size);

	if (counts->lost)
		warn(report, SHORTFALL,
		     "%" PRIu64
		     " time slices found no room and are not in these counts; raise --spill-bytes",
		     counts->lost);
	losses_print_drops(&report->losses, text ?: stderr, "", &counts->drops);
	if (text && fclose(text) == 0)
		warn_of_drops(report, lines);
	if (counts->blind_ns)
		warn(report, SHORTFALL, "CPUs were online without counters for %.3f ms",
		     (double)counts->blind_ns / NS_PER_MS);
}

void stat_report_drop_totals(const struct stat_report *report)
{
	autofree char *lines = NULL;
	size_t size;
	FILE *text = open_memstream(&lines, &size);

	losses_print_totals(&report->losses, text ?: stderr, "");
	if (text && fclose(text) == 0)
		warn_of_drops(report, lines);
}

static void warn_of_failures(const struct stat_report *report, const struct stat_series *series)
{
	if (series->nr_failed == series->nr_runs)
		warn(report, REMARK,
		     "all %zu runs failed, the first with status %d; the numbers are theirs",
		     series->nr_runs, series->failure);
	else
		warn(report, REMARK,
		     "%zu of %zu runs failed and are left out of the means; "
		     "the first was run %zu, with status %d",
		     series->nr_failed, series->nr_runs, series->first_failed, series->failure);
}

static void warn_of_placement(const struct stat_report *report, const struct stat_series *series,
			      int varied)
{
	const struct core_type *type = &series->totals.plan->machine->types[varied];
	autofree char *cpus = cpuset_format(&type->cpus);

	warn(report, REMARK,
	     "placement varied: the runs spent from %.0f%% to %.0f%% of their time on %s, so these "
	     "means mix unlike runs; pin them, as in 'taskset -c %s coretally stat ...'",
	     series->least[varied], series->most[varied], type->name, cpus ?: "CPUS");
}

void stat_report_series(const struct stat_report *report, const struct stat_series *series)
{
	int varied = stat_series_varied_type(series);

	if (series->nr_failed)
		warn_of_failures(report, series);
	if (varied >= 0)
		warn_of_placement(report, series, varied);
}
