// SPDX-License-Identifier: MIT
/* top's screen, drawn from made-up snapshots: what no test machine has, and every size. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "testing.h"
#include "top/terminal.h"
#include "top/top.h"
#include "two_types.h"

#define PROCESS(id, name)                                  \
	(&(struct coretally_owner){ .pid = (id),           \
				    .tid = (id),           \
				    .start_ns = 1,         \
				    .comm = (name),        \
				    .thread_comm = (name), \
				    .cgroup = "/" })

static struct top top;

static void show(struct tally *tally)
{
	assert_int_equal(top_update(&top, two_types_finish(tally), NULL), 0);
}

static void show_one(const struct coretally_owner *owner, uint64_t ms)
{
	struct tally *tally = two_types_tally();

	if (owner)
		two_types_run(tally, owner, CORE, ms, 1);
	show(tally);
}

static struct tally *busy_second(void)
{
	struct tally *tally = two_types_tally();

	two_types_run(tally, PROCESS(10, "both"), CORE, 600, 2.5);
	two_types_run(tally, PROCESS(10, "both"), ATOM, 400, 1.25);
	two_types_run(tally, PROCESS(20, "little"), ATOM, 800, 0.5);
	two_types_run(tally, PROCESS(30, "大きい"), CORE, 100, 3);
	return tally;
}

static void press(const char *keys)
{
	for (; *keys; keys++)
		assert_true(top_press(&top, *keys, false));
}

/* Line @y of the screen, with each run of spaces as one. */
static const char *screen_line(int y)
{
	static char line[1024];
	wchar_t wide[256] = L"";
	size_t length = 0;

	top_draw(&top);
	mvinnwstr(y, 0, wide, COLS);
	for (const wchar_t *c = wide; *c; c++)
		if (*c != L' ' || (length && c[1] && c[1] != L' '))
			wide[length++] = *c;
	wide[length] = L'\0';
	wcstombs(line, wide, sizeof(line));
	return line;
}

static pid_t id_at(size_t index)
{
	return entry_id(top.list.entries[index]);
}

TEST(figures_are_those_of_the_counts)
{
	show(busy_second());
	assert_non_null(strstr(screen_line(1), "] 35.0% of 2 CPUs 2.00 GHz IPC 2.57"));
	assert_non_null(strstr(screen_line(2), "] 30.0% of 4 CPUs 2.00 GHz IPC 0.75"));
	assert_string_equal(screen_line(4), "PID NAME SPLIT CPU SLOW IPC IPC MOVES WAIT cycles >");
	assert_string_equal(screen_line(6),
			    "10 both ██████▒▒▒▒ 100.0 40.0 2.50 1.25 0.0 0.0 2.00G");
	resizeterm(24, 120);
	assert_string_equal(screen_line(7),
			    "20 little ▒▒▒▒▒▒▒▒▒▒ 80.0 80.0 - 0.50 0.0 0.0 1.60G 800M n/a");
}

TEST(power_is_summed_over_packages)
{
	const struct coretally_event energy = { .name = POWER_EVENT,
						.unit = "Joules",
						.scale = 0x1p-32 };
	struct tally *tally = busy_second();

	tally_span(tally)->interval_ns = 2 * NS_PER_SEC;
	for (int package = 0; package < 2; package++) {
		uint64_t raw = (uint64_t)(20 + 5 * package) << 32;
		const struct coretally_device_count device = {
			&energy, "power", package, false, { CORETALLY_COUNTED, raw, raw, 1, 1 }, 0
		};

		assert_int_equal(tally_add_device(tally, &device), 0);
	}
	show(tally);
	assert_string_equal(screen_line(3), "package power 22.5 W");
}

TEST(what_is_missing_is_said)
{
	struct tally *tally = busy_second();

	tally_span(tally)->lost = 7;
	tally_span(tally)->types[ATOM].blind_ns = 250 * NS_PER_MS;
	show(tally);
	assert_string_equal(screen_line(3),
			    "7 slices are in no row. 250ms of CPU time had no counters.");
}

TEST(drops_are_said_by_cause)
{
	struct tally *tally = busy_second();

	tally_span(tally)->drops.by[DROP_MOVE] = 2;
	show(tally);
	assert_string_equal(screen_line(3),
			    "Dropped 2 (move): moves are too low, but all other counts are right.");
}

TEST(a_sum_with_an_uncounted_part_is_an_estimate)
{
	const struct coretally_event event = { .scale = 1 };
	struct coretally_count sum = { .status = CORETALLY_UNSUPPORTED };

	count_add(&sum, &(struct coretally_count){ .status = CORETALLY_NOT_COUNTED });
	assert_string_equal(screen_format(COLUMN_EVENT, value_of_count(&sum, &event)).text, "n/c");
	count_add(&sum, &(struct coretally_count){ CORETALLY_COUNTED, 500, 500, 1, 1 });
	assert_string_equal(screen_format(COLUMN_EVENT, value_of_count(&sum, &event)).text, "~500");
}

TEST(no_figure_sorts_last_in_either_direction)
{
	show(busy_second());
	assert_int_equal(order_find(top.snapshot, "IPC:Core", true, &top.order, NULL), 0);
	assert_true(top_relist(&top));
	assert_true(id_at(0) == 30 && id_at(1) == 10 && id_at(2) == 20);
	press("I");
	assert_true(id_at(0) == 10 && id_at(1) == 30 && id_at(2) == 20);
}

TEST(a_metric_with_no_column_sorts_too)
{
	show(busy_second());
	assert_int_equal(order_find(top.snapshot, "ghz:cpu_atom", true, &top.order, NULL), 0);
	assert_true(top_relist(&top));
	assert_int_equal(id_at(2), 30);
	assert_non_null(strstr(screen_line(0), "sort ghz atom"));
	assert_int_equal(order_find(top.snapshot, "ghz:", true, &top.order, NULL), -EINVAL);
}

TEST(the_cursor_follows_its_process)
{
	struct tally *tally = busy_second();

	show(busy_second());
	top_press(&top, KEY_DOWN, true);
	two_types_run(tally, PROCESS(40, "newcomer"), CORE, 999, 1);
	show(tally);
	assert_int_equal(top.list.cursor, 2);
	assert_int_equal(id_at(top.list.cursor), 20);
}

TEST(history_has_gaps_for_sleep_and_nothing_stale)
{
	const struct recent_process *process;

	for (int i = 0; i < 2 * RECENT_INTERVALS; i++)
		show_one(PROCESS(10, "p"), 1000);
	show_one(NULL, 0);
	show_one(PROCESS(10, "p"), 500);
	show_one(NULL, 0);
	process = recent_find(&top.recent, (struct process_id){ 10, 1 });
	assert_true(isnan(recent_sample(&top.recent, process, CORE, 0)));
	assert_float_equal(recent_sample(&top.recent, process, CORE, 1), 50, 0.01);
	assert_true(isnan(recent_sample(&top.recent, process, CORE, 2)));
	assert_float_equal(recent_sample(&top.recent, process, CORE, 3), 100, 0.01);
	assert_null(recent_find(&top.recent, (struct process_id){ 10, 2 }));
}

TEST(history_forgets_all_but_the_opened_process)
{
	struct coretally_owner *brief = PROCESS(0, "brief");

	show(busy_second());
	press("\n");
	brief->end_ns = 2;
	for (int i = 0; i < RECENT_INTERVALS; i++) {
		brief->pid = brief->tid = 100 + i;
		show_one(brief, 1);
	}
	assert_int_equal(top.recent.processes.count, 2);
	assert_non_null(strstr(screen_line(4), "process 10, both"));
}

TEST(any_keys_at_any_size_keep_the_cursor_in_the_list)
{
	static const char letters[] = "PSMWN<>I/\\Hgunp\n\n\x1b\x1b\x7f Zh1l";
	static const wint_t codes[] = { KEY_UP,	  KEY_DOWN, KEY_PPAGE, KEY_NPAGE,
					KEY_HOME, KEY_END,  KEY_LEFT,  KEY_RIGHT };

	for (int i = 0; i < 3000; i++) {
		if (random_below(20) == 0)
			resizeterm(1 + (int)random_below(30), 1 + (int)random_below(130));
		if (random_below(10) == 0)
			show(random_below(4) ? busy_second() : two_types_tally());
		if (random_below(3))
			top_press(&top, letters[random_below(sizeof(letters) - 1)], false);
		else
			top_press(&top, codes[random_below(ARRAY_SIZE(codes))], true);
		top_draw(&top);
		assert_true(top.list.cursor < top.list.count || top.list.cursor == 0);
	}
}

static int reset(void **state)
{
	(void)state;
	top_clear(&top);
	top = (struct top){ .by = CORETALLY_BY_PROCESS };
	return resizeterm(24, 80);
}

#define screen_test(name) cmocka_unit_test_setup_teardown(name, reset, reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		screen_test(figures_are_those_of_the_counts),
		screen_test(power_is_summed_over_packages),
		screen_test(what_is_missing_is_said),
		screen_test(drops_are_said_by_cause),
		screen_test(a_sum_with_an_uncounted_part_is_an_estimate),
		screen_test(no_figure_sorts_last_in_either_direction),
		screen_test(a_metric_with_no_column_sorts_too),
		screen_test(the_cursor_follows_its_process),
		screen_test(history_has_gaps_for_sleep_and_nothing_stale),
		screen_test(history_forgets_all_but_the_opened_process),
		screen_test(any_keys_at_any_size_keep_the_cursor_in_the_list),
	};
	FILE *nowhere = fopen("/dev/null", "r+e");

	if (!nowhere || !setlocale(LC_CTYPE, "C.UTF-8") || !newterm("xterm", nowhere, nowhere))
		return 1;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
