// SPDX-License-Identifier: MIT
/* coretally trace: one line for each time slice, or a timeline of them. */
#include <string.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "output/losses.h"
#include "output/slices.h"
#include "output/timeline.h"
#include "tally/groupings.h"

#define FLUSH_NS (250 * NS_PER_MS)

struct trace {
	struct options options;
	const char *timeline_path;
	bool summary;
	bool one_summary; /* at the end of the command, in place of one for each interval */
	struct counting counting;
	struct coretally_snapshot *layout;
	FILE *out;
	struct slice_printer lines; /* out is NULL while there are none to print */
	struct timeline timeline;   /* likewise */
	struct row_printer rows;
	int failure; /* the first in printing */
};

#define FIELD(how, field) OPTION_FIELD(how, struct trace, field)

static const struct usage usage = {
	.synopsis = "trace [OPTION]... [-- COMMAND [ARG]...]",
	.about = "Prints one line for each stay of a task on a CPU, in time order.",
	.takes = TAKES_COUNTING | TAKES_COMMAND | TAKES_BY | TAKES_CMDLINE | TAKES_INTERVAL |
		 TAKES_JSON | TAKES_CSV | TAKES_OUTPUT,
	.own =
		(const struct option_spec[]){
			{ "per-thread", 0, NULL, "accumulate counts by thread, not by CPU",
			  FIELD(SET, lines.per_thread) },
			{ "timeline", 0, "FILE", "write a trace for Perfetto's viewer",
			  FIELD(TEXT, timeline_path) },
			{ "summary", 0, NULL, "also print the rows that watch would",
			  FIELD(SET, summary) },
			{ 0 },
		},
	.reworded =
		(const struct option_help[]){
			{ "interval", "between flushes: milliseconds, or such as 10s" },
			{ 0 },
		},
};

static bool prints_lines(const struct trace *trace)
{
	return !trace->timeline_path || trace->options.output ||
	       trace->options.format != FORMAT_TABLE;
}

static int check_options(const struct trace *trace, struct coretally_error *err)
{
	if (trace->summary && trace->options.format == FORMAT_CSV)
		return error_hint(err, error_input(err, "slices and rows do not fit one CSV table"),
				  "use --summary with --json");
	if (trace->options.by_given && !trace->summary)
		return error_hint(err, error_input(err, "--by groups only the rows of --summary"),
				  "add --summary, or use --per-thread for each thread's totals");
	if (trace->timeline_path && (prints_lines(trace) || trace->summary) &&
	    strcmp(trace->timeline_path, trace->options.output ? trace->options.output : "-") == 0)
		return error_hint(
			err, error_input(err, "the timeline and the lines cannot share one file"),
			"give --timeline a file of its own");
	return 0;
}

static void note_failure(struct trace *trace, int ret)
{
	if (!trace->failure)
		trace->failure = ret;
}

static void on_slice(const struct coretally_slice *slice, void *ctx)
{
	struct trace *trace = ctx;

	if (trace->lines.out)
		note_failure(trace, slices_print(&trace->lines, slice));
	if (trace->timeline.out)
		note_failure(trace, timeline_add(&trace->timeline, slice));
}

static int open_timeline(struct trace *trace, struct coretally_error *err)
{
	int ret = option_open_file("--timeline", trace->timeline_path, &trace->timeline.out, err);

	trace->timeline.layout = trace->layout;
	return ret || !timeline_begin(&trace->timeline) ? ret : error_no_memory(err);
}

static int open_outputs(struct trace *trace, struct coretally_error *err)
{
	const struct options *options = &trace->options;
	int ret = options_open_output(options, &trace->out, err);

	if (ret)
		return ret;
	/* Each write wakes the terminal, which is one more slice: by lines it would never end. */
	setvbuf(trace->out, NULL, _IOFBF, 0);
	trace->rows = (struct row_printer){ .out = trace->out,
					    .format = options->format,
					    .cmdline = options->cmdline &&
						       grouping_has(options->by, OWNER_PROCESS) };
	ret = trace->timeline_path ? open_timeline(trace, err) : 0;
	if (ret || !prints_lines(trace))
		return ret;
	trace->lines.out = trace->out;
	trace->lines.format = options->format;
	trace->lines.cmdline = options->cmdline;
	trace->lines.layout = trace->layout;
	return slices_begin(&trace->lines) ? error_no_memory(err) : 0;
}

static int open_trace(struct trace *trace, struct coretally_error *err)
{
	struct counting *counting = &trace->counting;
	struct coretally_session_opts opts = {
		.sz = sizeof(opts),
		.by = trace->summary ? trace->options.by : CORETALLY_BY_TYPE,
		.on_slice = on_slice,
		.slice_ctx = trace,
	};
	int ret = counting_open(counting, &trace->options, &opts, err);
	const struct coretally_device_count *device;

	if (!ret)
		ret = coretally_session_snapshot(counting->session, NULL, &trace->layout, err);
	if (ret)
		return ret;
	device = coretally_snapshot_device_count(trace->layout, 0);
	if (device && !trace->summary)
		return error_hint(err,
				  error_input(err, "%s counts for a device, not for a slice",
					      device->event->name),
				  "add --summary, or use 'coretally watch'");
	if (!counting->interval_ns) {
		trace->one_summary = trace->summary;
		counting->interval_ns = FLUSH_NS;
	}
	return open_outputs(trace, err);
}

/* Taking the interval hands over its last slices, and tells how many are missing. */
static int end_interval(struct trace *trace, struct coretally_error *err)
{
	const struct coretally_summary *span;
	struct coretally_snapshot *snapshot;
	int ret = counting_take_interval(&trace->counting, &snapshot, err);

	if (ret)
		return ret;
	span = coretally_snapshot_summary(snapshot);
	if (span->lost && trace->lines.out)
		note_failure(trace, slices_print_gap(&trace->lines, span->time_ns, span->lost));
	if (span->lost && trace->timeline.out)
		note_failure(trace, timeline_add_gap(&trace->timeline, span->time_ns, span->lost));
	if (trace->summary)
		note_failure(trace, rows_print(&trace->rows, snapshot, NULL));
	if (!trace->summary || trace->options.format != FORMAT_TABLE)
		losses_print(&trace->rows.losses, stderr, "coretally: ", snapshot);
	coretally_snapshot_free(snapshot);
	return 0;
}

static bool can_write(FILE *out)
{
	return !out || (fflush(out) == 0 && !ferror(out));
}

/* Ends quietly at a write error, which stays in its stream for close_outputs(). */
static int follow(struct trace *trace, struct coretally_error *err)
{
	int ret = counting_start(&trace->counting, err), wakeup = WAKE_COLLECTED;

	while (!ret && wakeup != WAKE_LAST && can_write(trace->out) &&
	       can_write(trace->timeline.out) && !trace->failure) {
		wakeup = counting_wait(&trace->counting, err);
		if (wakeup < 0)
			ret = wakeup;
		else if (wakeup == WAKE_INTERVAL && trace->one_summary)
			ret = coretally_session_collect(trace->counting.session, err);
		else if (wakeup == WAKE_INTERVAL || wakeup == WAKE_LAST)
			ret = end_interval(trace, err);
	}
	return ret;
}

static int close_outputs(struct trace *trace, int status)
{
	if (trace->timeline.out)
		note_failure(trace, timeline_end(&trace->timeline));
	slices_end(&trace->lines);
	losses_print_totals(&trace->rows.losses, stderr, "coretally: ");
	status = report_close_output(trace->out, status);
	if (trace->timeline.out != trace->out)
		status = report_close_output(trace->timeline.out, status);
	trace->lines.out = trace->timeline.out = NULL;
	if (trace->failure == -ENOMEM) {
		report_note("out of memory: the trace is incomplete");
		status = EXIT_FAILED;
	}
	return status;
}

static int run(struct options *options)
{
	struct trace *trace = (struct trace *)options;
	struct coretally_error err;
	int status = EXIT_DONE;

	if (check_options(trace, &err))
		return report_error(&err);
	if (open_trace(trace, &err) || follow(trace, &err))
		status = report_error(&err);
	status = counting_close(&trace->counting, close_outputs(trace, status));
	coretally_snapshot_free(trace->layout);
	return status;
}

const struct command trace_command = { "trace", "print each time slice, or write a timeline",
				       &usage, run, sizeof(struct trace) };
