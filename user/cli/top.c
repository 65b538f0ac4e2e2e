// SPDX-License-Identifier: MIT
/* coretally top: a full-screen view of a session, or of a running serve. */
#include <string.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/counting.h"
#include "cli/watch.h"
#include "output/losses.h"
#include "output/names.h"
#include "serve/local/client.h"
#include "top/events.h"
#include "top/terminal.h"
#include "top/top.h"

struct viewer {
	struct options options;
	const char *socket; /* "" for the default */
	const char *sort;
	bool full_screen, drawing;
	struct counting counting;
	struct local_client *client;
	struct top top;
	struct row_printer rows; /* in place of the screen */
};

static int set_socket(void *viewer, const char *path, struct coretally_error *err)
{
	(void)err;
	((struct viewer *)viewer)->socket = path;
	return 0;
}

static int set_sort(void *viewer, const char *column, struct coretally_error *err)
{
	(void)err;
	((struct viewer *)viewer)->sort = column;
	return 0;
}

static const struct usage usage = {
	.synopsis = "top [OPTION]... [-- COMMAND [ARG]...]",
	.about = "Shows who runs on which core type, live; press h there for the keys.\n"
		 "Without a terminal it prints as watch does.",
	.takes = TAKES_COUNTING | TAKES_COMMAND | TAKES_BY | TAKES_CMDLINE | TAKES_TREE |
		 TAKES_INTERVAL | TAKES_JSON | TAKES_CSV | TAKES_OUTPUT,
	.own =
		(const struct option_spec[]){
			{ "socket", 0, "[PATH]", "read from serve, and count nothing", set_socket },
			{ "sort", 's', "COLUMN",
			  "cpu, slow, moves, wait, pid, name, ipc:TYPE or an event", set_sort },
			{ 0 },
		},
};

/* --socket may come without its path, which the shared parser does not allow for. */
static int parse(struct viewer *viewer, int argc, char **argv)
{
	static char with_no_path[] = "--socket=";
	char *word = NULL;
	int at = 1, status;

	while (at < argc && strcmp(argv[at], "--socket") != 0)
		at++;
	if (at < argc && (at + 1 == argc || *argv[at + 1] == '-')) {
		word = argv[at];
		argv[at] = with_no_path;
	}
	status = options_parse(&viewer->options, &usage, viewer, argc, argv);
	if (word)
		argv[at] = word; /* it may be the command's own */
	return status;
}

static int check_options(const struct viewer *viewer, struct coretally_error *err)
{
	const struct options *options = &viewer->options;
	bool by_place = options->by == CORETALLY_BY_CPU || options->by == CORETALLY_BY_TYPE;

	if (viewer->socket &&
	    (options->events || options->cpus || options->core_types.count || options->pids.count ||
	     options->tids.count || options->cgroups.count || options->operands))
		return error_hint(err,
				  error_input(err, "with --socket, serve chooses what is counted"),
				  "leave out -e, -p, -t, -C, -G, --core-type and the command");
	if (viewer->full_screen && (by_place || options->tree))
		return error_hint(err,
				  error_input(err, "the full screen has no %s%s",
					      by_place ? "--by " : "--tree",
					      by_place ? grouping_name(options->by) : ""),
				  "use 'coretally watch'");
	if (options->tree && options->by != CORETALLY_BY_PROCESS)
		return error_input(err, "--tree nests processes: it does not go with --by %s",
				   grouping_name(options->by));
	return 0;
}

/* On stderr a message would be drawn over. */
static void show_message(enum coretally_log_level level, const char *message, void *ctx)
{
	struct viewer *viewer = ctx;

	if (!viewer->drawing)
		report_log(level, message, &viewer->options.verbose);
	if (level != CORETALLY_LOG_DEBUG)
		snprintf(viewer->top.note, sizeof(viewer->top.note), "%s", message);
}

static int open_session(struct viewer *viewer, struct coretally_error *err)
{
	struct options *options = &viewer->options;
	const struct coretally_catalog_opts machine = {
		.sz = sizeof(machine),
		.tables = options->tables,
		.core_types = (const char *const *)options->core_types.items,
	};
	struct coretally_session_opts opts = {
		.sz = sizeof(opts),
		.by = viewer->full_screen ? CORETALLY_BY_PART : options->by,
		.log = show_message,
		.log_ctx = viewer,
	};
	int ret = viewer->full_screen ? top_complete_events(&options->events, &machine, err) : 0;

	return ret ? ret : counting_open(&viewer->counting, options, &opts, err);
}

static int open_client(struct viewer *viewer, struct coretally_error *err)
{
	int ret;

	counting_open_pace(&viewer->counting, &viewer->options);
	ret = local_client_open(&viewer->client, *viewer->socket ? viewer->socket : NULL, err);
	if (!ret && !local_client_sees_all(viewer->client)) {
		viewer->top.only_own = true;
		show_message(CORETALLY_LOG_INFO, "serve shows you only your own tasks", viewer);
	}
	return ret;
}

static int take_interval(struct viewer *viewer, struct coretally_snapshot **snapshot,
			 struct coretally_error *err)
{
	if (viewer->client)
		return local_client_interval(viewer->client, snapshot, err);
	return coretally_session_interval(viewer->counting.session, NULL, snapshot, err);
}

/* The first snapshot only marks the start, and tells which columns there are. */
static int open_source(struct viewer *viewer, struct coretally_error *err)
{
	struct coretally_snapshot *first;
	int ret = viewer->socket ? open_client(viewer, err) : open_session(viewer, err);

	if (!ret)
		ret = take_interval(viewer, &first, err);
	if (ret)
		return ret;
	if (viewer->sort)
		ret = measure_find(first, viewer->sort, &viewer->top.order.measure, err);
	coretally_snapshot_free(first);
	return ret;
}

static int compare_owners(const struct coretally_snapshot *snapshot, size_t a, size_t b,
			  void *order)
{
	return entry_compare((struct entry){ snapshot, a }, (struct entry){ snapshot, b },
			     *(const struct order *)order);
}

/* A write error stays in the stream. */
static int print_interval(struct viewer *viewer, struct coretally_error *err)
{
	struct coretally_snapshot *taken = NULL, *grouped = NULL;
	int ret = take_interval(viewer, &taken, err);

	if (!ret && viewer->client)
		ret = coretally_snapshot_regroup(taken, viewer->options.by, &grouped, err);
	if (!ret && rows_print(&viewer->rows, grouped ? grouped : taken) == -ENOMEM)
		ret = error_no_memory(err);
	if (!ret && viewer->rows.format == FORMAT_CSV)
		losses_print(stderr, "coretally: ", taken);
	coretally_snapshot_free(grouped);
	coretally_snapshot_free(taken);
	return ret;
}

static int print_intervals(struct viewer *viewer, struct coretally_error *err)
{
	const struct options *options = &viewer->options;
	int ret, wakeup = WAKE_COLLECTED;

	viewer->rows = (struct row_printer){
		.format = options->format,
		.cmdline = options->cmdline,
		.tree = options->tree,
		.compare = viewer->sort ? compare_owners : NULL,
		.ctx = &viewer->top.order,
	};
	ret = options_open_output(options, &viewer->rows.out, err);
	if (!ret)
		ret = counting_start(&viewer->counting, err);
	while (!ret && wakeup != WAKE_LAST && !ferror(viewer->rows.out)) {
		wakeup = counting_wait(&viewer->counting, err);
		if (wakeup < 0)
			ret = wakeup;
		else if (wakeup == WAKE_INTERVAL || wakeup == WAKE_LAST)
			ret = print_interval(viewer, err);
	}
	return ret;
}

static int show_interval(struct viewer *viewer, struct coretally_error *err)
{
	struct coretally_snapshot *snapshot;
	int ret = take_interval(viewer, &snapshot, err);

	/* A command writes on our screen. */
	if (viewer->options.operands)
		terminal_resize();
	return ret ? ret : top_update(&viewer->top, snapshot, err);
}

static int follow_keys(struct viewer *viewer, struct coretally_error *err)
{
	int wakeup = WAKE_INTERVAL, ret = 0;

	while (!ret && wakeup != WAKE_LAST) {
		if (wakeup != WAKE_COLLECTED)
			top_draw(&viewer->top);
		wakeup = counting_wait(&viewer->counting, err);
		if (wakeup < 0)
			ret = wakeup;
		else if (wakeup == WAKE_INTERVAL)
			ret = show_interval(viewer, err);
		else if (wakeup == WAKE_RESIZE)
			terminal_resize();
		/* Also when late: if each interval is due at once, nothing else wakes us. */
		if (wakeup != WAKE_COLLECTED && !top_read_keys(&viewer->top))
			break;
	}
	return ret;
}

static int show_intervals(struct viewer *viewer, struct coretally_error *err)
{
	struct counting *counting = &viewer->counting;
	int ret;

	viewer->top.by = viewer->options.by;
	viewer->top.cmdline = viewer->options.cmdline;
	viewer->top.remote = viewer->client;
	counting->input_fd = STDIN_FILENO;
	if (!counting->interval_ns)
		counting->interval_ns = NS_PER_SEC;
	ret = terminal_open(err);
	if (ret)
		return ret;
	viewer->drawing = true;
	ret = counting_start(counting, err);
	if (!ret)
		ret = follow_keys(viewer, err);
	viewer->drawing = false;
	terminal_close();
	return ret;
}

static int run_viewer(struct viewer *viewer)
{
	const struct options *options = &viewer->options;
	struct coretally_error err;
	int status = EXIT_DONE;

	viewer->full_screen =
		options->format == FORMAT_TABLE && !options->output && terminal_usable();
	if (check_options(viewer, &err))
		return report_error(&err);
	if (!viewer->full_screen && !viewer->socket && !viewer->sort)
		return watch_run(options);
	if (open_source(viewer, &err) ||
	    (viewer->full_screen ? show_intervals : print_intervals)(viewer, &err))
		status = report_error(&err);
	else if (viewer->rows.out)
		status = report_output_status(viewer->rows.out);
	top_clear(&viewer->top);
	local_client_close(viewer->client);
	return counting_close(&viewer->counting, status);
}

static int run(int argc, char **argv)
{
	struct viewer viewer = { 0 };
	int status = parse(&viewer, argc, argv);

	if (status == OPTIONS_PARSED)
		status = run_viewer(&viewer);
	options_clear(&viewer.options);
	return status;
}

const struct command top_command = { "top", "show who runs where, on the full screen", run };
