// SPDX-License-Identifier: MIT
#include "cli/watch.h"

#include <string.h>
#include <sys/ioctl.h>

#include "cli/command.h"
#include "cli/counting.h"
#include "machine/process.h"
#include "output/losses.h"

/* The heading, the titles, the legend and a spare; each core type adds two to the balance. */
#define LINES_AROUND_ROWS 7
#define MIN_SCREEN_ROWS 5

static const struct usage usage = {
	.synopsis = "watch [OPTION]... [-- COMMAND [ARG]...]",
	.about =
		"Prints who ran on which core type, and what they did there: every second, or once\n"
		"at the end of COMMAND, whose descendants are all counted.",
	.takes = TAKES_COUNTING | TAKES_METRICS | TAKES_BY | TAKES_COMMAND | TAKES_CMDLINE |
		 TAKES_TREE | TAKES_INTERVAL | TAKES_JSON | TAKES_CSV | TAKES_OUTPUT,
};

struct parents {
	const struct coretally_snapshot *snapshot;
	struct process_stat stat;
};

/* procfs rounds start times to a tick; a row has the exact one, by which the tree finds it. */
static uint64_t exact_start(const struct coretally_snapshot *snapshot, pid_t pid,
			    const struct process_stat *stat)
{
	const struct coretally_row *row;

	for (size_t i = 0; (row = coretally_snapshot_row(snapshot, i)); i++) {
		const struct coretally_owner *owner = row->owner;

		if (owner->pid == pid && process_started_at(stat, owner->start_ns))
			return owner->start_ns;
		if (owner->ppid == pid && process_started_at(stat, owner->parent_start_ns))
			return owner->parent_start_ns;
	}
	return stat->start_ns;
}

/* A parent with no row was asleep, like make while its compilers run, so procfs still has it. */
static bool find_sleeping_parent(struct coretally_owner *parent, void *ctx)
{
	struct parents *parents = ctx;
	struct process_stat above;

	if (process_stat(parent->pid, &parents->stat) ||
	    !process_started_at(&parents->stat, parent->start_ns))
		return false;
	parent->comm = parents->stat.comm;
	parent->ppid = parents->stat.ppid;
	if (!process_stat(parent->ppid, &above))
		parent->parent_start_ns = exact_start(parents->snapshot, parent->ppid, &above);
	return true;
}

/* Where one report follows another on a terminal, the busiest rows must not scroll away. */
static size_t rows_that_fit(const struct row_printer *printer,
			    const struct coretally_summary *summary)
{
	size_t around = LINES_AROUND_ROWS + 2 * summary->nr_core_types + summary->nr_device_counts;
	struct winsize screen;

	if (printer->format != FORMAT_TABLE || ioctl(fileno(printer->out), TIOCGWINSZ, &screen) ||
	    !screen.ws_row)
		return 0;
	return screen.ws_row > around + MIN_SCREEN_ROWS ? screen.ws_row - around : MIN_SCREEN_ROWS;
}

static int report(struct counting *counting, struct row_printer *printer,
		  struct coretally_error *err)
{
	struct coretally_snapshot *snapshot;
	struct parents parents;
	int ret = coretally_session_interval(counting->session, NULL, &snapshot, err);

	if (ret)
		return ret;
	parents.snapshot = snapshot;
	printer->ctx = &parents;
	if (counting->interval_ns && counting->options->count != 1)
		printer->max_lines = rows_that_fit(printer, coretally_snapshot_summary(snapshot));
	ret = rows_print(printer, snapshot);
	printer->ctx = NULL;
	if (printer->format == FORMAT_CSV)
		losses_print(stderr, "coretally: ", snapshot);
	coretally_snapshot_free(snapshot);
	return ret ? error_set(err, ret, "cannot write the output: %m") : 0;
}

static int count_and_report(struct counting *counting, struct row_printer *printer,
			    struct coretally_error *err)
{
	int ret = counting_start(counting, err), wakeup = WAKE_INTERVAL;

	while (!ret && wakeup != WAKE_LAST) {
		wakeup = counting_wait(counting, err);
		if (wakeup < 0)
			return wakeup;
		if (wakeup == WAKE_INTERVAL || wakeup == WAKE_LAST)
			ret = report(counting, printer, err);
	}
	return ret == -EPIPE ? 0 : ret;
}

static int check_options(const struct options *options, struct coretally_error *err)
{
	if (options->tree && options->by != CORETALLY_BY_PROCESS)
		return error_input(err,
				   "--tree nests processes, so it does not go with another --by");
	if (options->cmdline && options->by < CORETALLY_BY_PROCESS)
		return error_input(err, "--cmdline needs --by process or --by thread");
	return 0;
}

int watch_run(const struct options *options)
{
	struct coretally_session_opts opts = { .by = options->by };
	struct row_printer printer = {
		.format = options->format,
		.cmdline = options->cmdline,
		.tree = options->tree,
		.find_parent = process_ids_are_ours() ? find_sleeping_parent : NULL,
	};
	struct coretally_error err;
	struct counting counting;
	int ret;

	if (check_options(options, &err))
		return report_error(&err);
	ret = counting_open(&counting, options, &opts, &err);
	/* Only now, so that a mistake in the options does not empty the file. */
	if (!ret)
		ret = options_open_output(options, &printer.out, &err);
	if (!ret)
		ret = count_and_report(&counting, &printer, &err);
	if (printer.out && printer.out != stdout && fclose(printer.out) && !ret && errno != EPIPE)
		ret = error_set(&err, errno, "cannot write %s: %m", options->output);
	return counting_close(&counting, ret ? report_error(&err) : EXIT_DONE);
}

static int run(int argc, char **argv)
{
	struct options options;
	int status = options_parse(&options, &usage, NULL, argc, argv);

	if (status == OPTIONS_PARSED)
		status = watch_run(&options);
	options_clear(&options);
	return status;
}

const struct command watch_command = { "watch", "print who ran on which core type", run };
