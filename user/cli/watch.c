// SPDX-License-Identifier: MIT
#include "cli/watch.h"

#include <sys/ioctl.h>

#include "cli/commands.h"
#include "options/messages.h"
#include "machine/process.h"
#include "view/figures.h"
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

/* What the printer's callbacks get. */
struct report {
	const struct coretally_snapshot *snapshot;
	const struct order *order;
	struct process_stat parent;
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
	struct report *report = ctx;
	struct process_stat above;

	if (process_stat(parent->pid, &report->parent) ||
	    !process_started_at(&report->parent, parent->start_ns))
		return false;
	parent->comm = report->parent.comm;
	parent->ppid = report->parent.ppid;
	if (!process_stat(parent->ppid, &above))
		parent->parent_start_ns = exact_start(report->snapshot, parent->ppid, &above);
	return true;
}

/* Where one report follows another on a terminal, the busiest rows must not scroll away. */
static size_t rows_that_fit(const struct row_printer *printer,
			    const struct coretally_snapshot *snapshot)
{
	size_t around = LINES_AROUND_ROWS +
			2 * coretally_snapshot_summary(snapshot)->nr_core_types +
			machine_lines(snapshot);
	struct winsize screen;

	if (printer->format != FORMAT_TABLE || ioctl(fileno(printer->out), TIOCGWINSZ, &screen) ||
	    !screen.ws_row)
		return 0;
	return screen.ws_row > around + MIN_SCREEN_ROWS ? screen.ws_row - around : MIN_SCREEN_ROWS;
}

static int compare_owners(const struct coretally_snapshot *snapshot, size_t a, size_t b, void *ctx)
{
	const struct report *report = ctx;

	return entry_compare((struct entry){ snapshot, a }, (struct entry){ snapshot, b },
			     *report->order);
}

/* A write error stays in the stream. */
static int print_interval(struct counting *counting, struct row_printer *printer,
			  struct coretally_error *err)
{
	struct coretally_snapshot *taken = NULL, *grouped = NULL;
	struct report *report = printer->ctx;
	int ret = counting_take_interval(counting, &taken, err);

	if (!ret && counting->remote)
		ret = coretally_snapshot_regroup(taken, counting->options->by, &grouped, err);
	report->snapshot = grouped ? grouped : taken;
	if (!ret && counting->interval_ns && counting->options->count != 1)
		printer->max_lines = rows_that_fit(printer, taken);
	if (!ret && rows_print(printer, report->snapshot) == -ENOMEM)
		ret = error_no_memory(err);
	if (!ret && printer->format == FORMAT_CSV)
		losses_print(&printer->losses, stderr, "coretally: ", taken);
	coretally_snapshot_free(grouped);
	coretally_snapshot_free(taken);
	return ret;
}

int watch_print(struct counting *counting, const struct order *order)
{
	const struct options *options = counting->options;
	struct row_printer printer = {
		.format = options->format,
		.cmdline = options->cmdline,
		.tree = options->tree,
		.compare = order ? compare_owners : NULL,
		.find_parent = process_ids_are_ours() ? find_sleeping_parent : NULL,
		.ctx = &(struct report){ .order = order },
	};
	struct coretally_error err;
	int wakeup = WAKE_INTERVAL;
	/* Only now, so that a mistake in the options does not empty the file. */
	int ret = options_open_output(options, &printer.out, &err);

	if (!ret)
		ret = counting_start(counting, &err);
	while (!ret && wakeup != WAKE_LAST && !ferror(printer.out)) {
		wakeup = counting_wait(counting, &err);
		if (wakeup < 0)
			ret = wakeup;
		else if (wakeup == WAKE_INTERVAL || wakeup == WAKE_LAST)
			ret = print_interval(counting, &printer, &err);
	}
	if (printer.format == FORMAT_TABLE)
		losses_print_totals(&printer.losses, printer.out, "");
	else
		losses_print_totals(&printer.losses, stderr, "coretally: ");
	return report_close_output(printer.out, ret ? report_error(&err) : EXIT_DONE);
}

int watch_check_options(const struct options *options, struct coretally_error *err)
{
	if (options->tree && options->by != CORETALLY_BY_PROCESS)
		return error_input(err,
				   "--tree nests processes, so it does not go with another --by");
	if (options->cmdline && options->by < CORETALLY_BY_PROCESS)
		return error_input(err, "--cmdline needs --by process or --by thread");
	return 0;
}

static int watch(const struct options *options)
{
	struct coretally_session_opts opts = { .by = options->by };
	struct coretally_error err;
	struct counting counting;

	if (watch_check_options(options, &err))
		return report_error(&err);
	if (counting_open(&counting, options, &opts, &err))
		return counting_close(&counting, report_error(&err));
	return counting_close(&counting, watch_print(&counting, NULL));
}

static int run(int argc, char **argv)
{
	struct options options;
	int status = options_parse(&options, &usage, NULL, argc, argv);

	if (status == OPTIONS_PARSED)
		status = watch(&options);
	options_clear(&options);
	return status;
}

const struct command watch_command = { "watch", "print who ran on which core type", run };
