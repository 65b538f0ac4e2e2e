// SPDX-License-Identifier: MIT
/* Columns, sort keys and limits, on made-up snapshots of two core types. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "testing.h"
#include "two_types.h"
#include "view/column_list.h"
#include "view/rows.h"

static struct coretally_snapshot *snapshot;
static struct coretally_error err;
static char text[8192];

static void run(struct tally *tally, pid_t pid, pid_t ppid, const char *name, size_t type,
		uint64_t ms, double ipc)
{
	const struct coretally_owner owner = { .pid = pid,
					       .tid = 100 - pid,
					       .ppid = ppid,
					       .start_ns = 1,
					       .parent_start_ns = 1,
					       .comm = name,
					       .thread_comm = name,
					       .cgroup = "/" };

	two_types_run(tally, &owner, type, ms, ipc);
}

static void finish(struct tally *tally, enum coretally_by by)
{
	struct coretally_snapshot *parts = two_types_finish(tally);

	coretally_snapshot_free(snapshot);
	assert_int_equal(coretally_snapshot_regroup(parts, by, &snapshot, NULL), 0);
	coretally_snapshot_free(parts);
}

/* init has the children make and Xorg. make's are cc and sh, and sh's is ld. */
static void make_build(enum coretally_by by)
{
	struct tally *tally = two_types_tally();

	run(tally, 1, 0, "init", CORE, 1, 1);
	run(tally, 2, 1, "make", CORE, 10, 0.5);
	run(tally, 3, 2, "cc", CORE, 100, 3);
	run(tally, 3, 2, "cc", ATOM, 300, 0.25);
	run(tally, 4, 2, "sh", CORE, 20, 1.5);
	run(tally, 5, 4, "ld", CORE, 200, 2);
	run(tally, 6, 1, "Xorg", ATOM, 350, 0.75);
	finish(tally, by);
}

static int try_print(struct row_printer printer)
{
	int ret;

	printer.out = fmemopen(text, sizeof(text), "w");
	printer.no_balance = true;
	ret = rows_print(&printer, snapshot, &err);
	fclose(printer.out);
	return ret;
}

/* What follows the table's line of the date, or CSV's header. */
static const char *print(struct row_printer printer)
{
	assert_int_equal(try_print(printer), 0);
	return printer.format == FORMAT_JSON ? text : strchr(text, '\n') + 1;
}

/* The owners' names in the order of printing. */
static const char *names(struct row_printer printer)
{
	static char list[256];
	char name[16], last[16] = "";

	printer.format = FORMAT_CSV;
	printer.view.columns = "comm";
	*list = '\0';
	for (const char *line = print(printer); *line; line = strchr(line, '\n') + 1) {
		assert_int_equal(sscanf(line, "row,%*[^,],%*[^,],%*[^,],%15[^,\n]", name), 1);
		if (strcmp(name, last) != 0)
			snprintf(strchr(list, '\0'), sizeof(name) + 1, "%s%s", *list ? " " : "",
				 name);
		memcpy(last, name, sizeof(name));
	}
	return list;
}

#define PRINTER(...) ((struct row_printer){ __VA_ARGS__ })
#define SORTED(key, ...) names(PRINTER(.view.sort = (key), __VA_ARGS__))

TEST(amounts_go_down_and_names_and_ids_up)
{
	make_build(CORETALLY_BY_PROCESS);
	assert_string_equal(SORTED(NULL), "cc Xorg ld sh make init");
	assert_string_equal(SORTED(" Time "), "cc Xorg ld sh make init");
	assert_string_equal(SORTED("slow"), "Xorg cc ld sh make init");
	assert_string_equal(SORTED("instructions"), "ld cc Xorg sh make init");
	assert_string_equal(SORTED("runtime:core"), "ld cc sh make init Xorg");
	assert_string_equal(SORTED("split:cpu_atom"), "Xorg cc ld sh make init");
	assert_string_equal(SORTED("PID"), "init make cc sh ld Xorg");
	assert_string_equal(SORTED("name"), "Xorg cc init ld make sh");
}

TEST(whoever_lacks_the_key_comes_last)
{
	make_build(CORETALLY_BY_PROCESS);
	assert_string_equal(SORTED("slots"), "ld cc sh make init Xorg");
	assert_string_equal(SORTED("ipc:atom"), "Xorg cc ld sh make init");
}

TEST(top_reads_three_keys_as_its_screen_shows_them)
{
	make_build(CORETALLY_BY_THREAD);
	/* cc has an IPC of 3 on the fast type, and 0.94 over both. */
	assert_string_equal(SORTED("ipc"), "ld sh init cc Xorg make");
	assert_string_equal(SORTED("ipc", .as_top = true), "cc ld sh init make Xorg");
	assert_string_equal(SORTED("name", .as_top = true), "cc init ld make sh Xorg");
	assert_string_equal(SORTED("pid"), "init make cc sh ld Xorg");
	assert_string_equal(SORTED("pid", .as_top = true), "Xorg ld sh cc make init");
}

TEST(a_limit_keeps_the_first_owners_whole)
{
	make_build(CORETALLY_BY_PROCESS);
	assert_string_equal(SORTED(NULL, .view.top = 2), "cc Xorg");
	assert_string_equal(SORTED("pid", .view.top = 2), "init make");
	assert_string_equal(SORTED(NULL, .max_lines = 4), "cc Xorg ld");
	assert_non_null(strstr(print(PRINTER(.view.top = 2)), "\n... and 4 more\n"));
}

TEST(a_limit_in_a_tree_keeps_the_busiest_and_their_ancestors)
{
	make_build(CORETALLY_BY_PROCESS);
	assert_string_equal(SORTED(NULL, .tree = true), "init make cc sh ld Xorg");
	assert_string_equal(SORTED(NULL, .tree = true, .view.top = 1), "init make cc");
	assert_string_equal(SORTED(NULL, .tree = true, .view.top = 2), "init make cc Xorg");
	assert_string_equal(SORTED("slow", .tree = true, .view.top = 1), "init Xorg");
	assert_string_equal(SORTED("instructions", .tree = true, .view.top = 1), "init make sh ld");
	/* init, make and cc have two lines each, and ld would need sh's line too. */
	assert_string_equal(SORTED(NULL, .tree = true, .max_lines = 8), "init make cc Xorg");
	assert_string_equal(SORTED(NULL, .tree = true, .max_lines = 1), "init make cc");
}

TEST(a_tree_keeps_the_sums_of_what_a_limit_hides)
{
	make_build(CORETALLY_BY_PROCESS);
	assert_string_equal(print(PRINTER(.tree = true,
					  .view = { .top = 1, .columns = "name,type,time,self" })),
			    "COMMAND     TYPE  TIME   SELF\n"
			    "init        core 331ms 1.00ms\n"
			    "            atom 650ms      0\n"
			    "  make      core 330ms 10.0ms\n"
			    "            atom 300ms      0\n"
			    "    cc      core 100ms  100ms\n"
			    "            atom 300ms  300ms\n"
			    "... and 3 more\n"
			    "[all tasks] core 331ms\n"
			    "            atom 650ms\n");
}

TEST(chosen_columns_come_in_the_order_typed)
{
	struct row_printer printer = { .view = { .top = 1,
						 .columns = " CPU% ,,slow,Pid,split, IPC,pid" } };

	make_build(CORETALLY_BY_PROCESS);
	assert_string_equal(print(printer), "CPU% SLOW PID SPLIT  IPC\n"
					    "10.0  0.0   3   25% 3.00\n"
					    "30.0 30.0       75% 0.25\n"
					    "... and 5 more\n"
					    "33.1  0.0       34% 2.22 [all tasks]\n"
					    "65.0 65.0       66% 0.52\n");
	printer.format = FORMAT_CSV;
	print(printer);
	assert_string_equal(
		text,
		"kind,time,time_ns,interval_ns,cpu_percent,slow_percent,pid,split_percent,ipc,ipc.status\n"
		"row,0.000000,100000000000,1000000000,10,0,3,25,3,counted\n"
		"row,0.000000,100000000000,1000000000,30,30,3,75,0.25,counted\n");
	printer.format = FORMAT_JSON;
	assert_non_null(strstr(
		print(printer),
		"\"interval_ns\":1000000000,\"cpu_percent\":30.0,\"slow_percent\":30.0,\"pid\":3,"
		"\"split_percent\":75.0,"
		"\"metrics\":{\"ipc\":{\"status\":\"counted\",\"value\":0.25}},\"events\":{}}\n"));
}

TEST(added_columns_come_before_the_name)
{
	make_build(CORETALLY_BY_PROCESS);
	assert_non_null(
		strstr(print(PRINTER(.view.columns = "+uid,slow")), " slots UID SLOW COMMAND\n"));
	print(PRINTER(.format = FORMAT_CSV, .view.columns = "+pid,+name"));
	assert_non_null(strstr(text, ",interval_ns,pid,ppid,"));
	assert_non_null(strstr(text, ".status,name\n"));
}

TEST(every_column_is_found_by_each_of_its_words)
{
	struct column column, found;

	make_build(CORETALLY_BY_THREAD);
	for (size_t i = 0; column_at(NULL, i, &column); i++) {
		const struct column_info info = column_info(NULL, column);
		const char *const words[] = { info.name, info.heading, info.key };

		for (size_t n = 0; n < 3 && column.kind != COLUMN_CPU; n++) {
			assert_int_equal(column_find(snapshot, "--sort", words[n], &found, NULL),
					 0);
			assert_true(column_equal(found, column));
		}
	}
}

static void assert_refused(struct view_opts view, const char *words)
{
	assert_int_equal(try_print(PRINTER(.view = view)), -EINVAL);
	assert_true(err.bad_input);
	assert_true(strstr(err.message, words) || strstr(err.hint, words));
}

TEST(what_the_rows_lack_is_refused)
{
	make_build(CORETALLY_BY_COMM);
	assert_refused((struct view_opts){ .columns = "time,height" }, "no column 'height'");
	assert_refused((struct view_opts){ .columns = "pid" }, "--by process or thread");
	assert_refused((struct view_opts){ .columns = " , " }, "empty");
	assert_refused((struct view_opts){ .columns = "ipc:atom" }, "leave out :TYPE");
	assert_refused((struct view_opts){ .sort = "ipc:tiny" }, "core or atom");
	assert_refused((struct view_opts){ .sort = "" }, "cycles");
	assert_refused((struct view_opts){ .sort = "type" }, "runtime:TYPE");
}

/* The titles of a table on a terminal of this width. */
static const char *titles_at(unsigned short width, struct row_printer printer)
{
	const int screen = posix_openpt(O_RDWR | O_NOCTTY);
	size_t length = 0;
	ssize_t got;

	assert_true(screen >= 0 && unlockpt(screen) == 0);
	assert_int_equal(ioctl(screen, TIOCSWINSZ, &(struct winsize){ .ws_col = width }), 0);
	printer.out = fdopen(open(ptsname(screen), O_WRONLY | O_NOCTTY), "w");
	assert_int_equal(rows_print(&printer, snapshot, NULL), 0);
	fclose(printer.out);
	while ((got = read(screen, text + length, sizeof(text) - 1 - length)) > 0)
		length += (size_t)got;
	close(screen);
	text[length] = '\0';
	*strstr(text, "COMMAND") = '\0';
	return strchr(text, '\n');
}

/* The narrowest terminal that still shows the column. */
static int narrowest(const char *title, struct row_printer printer)
{
	unsigned short width = 150;

	while (width && strstr(titles_at(width, printer), title))
		width--;
	assert_true(width < 150);
	return width;
}

TEST(a_narrow_table_first_drops_what_says_nothing)
{
	struct row_printer tree = { .tree = true };
	struct tally *tally = two_types_tally();

	run(tally, 1, 0, "init", ATOM, 10, 1);
	finish(tally, CORETALLY_BY_PROCESS);
	assert_true(narrowest("slots", tree) > narrowest("GHz", tree));
	assert_true(narrowest("GHz", tree) > narrowest("CSW", tree));
	assert_true(narrowest("CSW", tree) > narrowest("MOVES", tree));
	assert_true(narrowest("MOVES", tree) > narrowest("WAIT", tree));
	assert_true(narrowest("WAIT", tree) > narrowest("SELF", tree));
	assert_int_equal(narrowest("cycles", tree), 0);
}

TEST(a_narrow_table_keeps_what_was_asked_for)
{
	make_build(CORETALLY_BY_PROCESS);
	assert_int_equal(narrowest("PPID", PRINTER(.view.columns = "+ppid")), 0);
	assert_int_equal(narrowest("CSW", PRINTER(.view.sort = "switches")), 0);
	assert_int_equal(narrowest("slots", PRINTER(.default_events = false)), 0);
	assert_true(narrowest("slots", PRINTER(.default_events = true)) >
		    narrowest("MOVES", PRINTER(.default_events = true)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(amounts_go_down_and_names_and_ids_up),
		cmocka_unit_test(whoever_lacks_the_key_comes_last),
		cmocka_unit_test(top_reads_three_keys_as_its_screen_shows_them),
		cmocka_unit_test(a_limit_keeps_the_first_owners_whole),
		cmocka_unit_test(a_limit_in_a_tree_keeps_the_busiest_and_their_ancestors),
		cmocka_unit_test(a_tree_keeps_the_sums_of_what_a_limit_hides),
		cmocka_unit_test(chosen_columns_come_in_the_order_typed),
		cmocka_unit_test(added_columns_come_before_the_name),
		cmocka_unit_test(every_column_is_found_by_each_of_its_words),
		cmocka_unit_test(what_the_rows_lack_is_refused),
		cmocka_unit_test(a_narrow_table_first_drops_what_says_nothing),
		cmocka_unit_test(a_narrow_table_keeps_what_was_asked_for),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	coretally_snapshot_free(snapshot);
	return failed;
}
