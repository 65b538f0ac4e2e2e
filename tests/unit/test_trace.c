// SPDX-License-Identifier: MIT
/* Running totals and the timeline, for slices that a machine does not give on demand. */
#include <stdlib.h>

#include "base/clock.h"
#include "output/json.h"
#include "output/slices_sums.h"
#include "output/timeline.h"
#include "testing.h"
#include "two_types.h"

static struct coretally_count add(struct slice_sums *sums, struct coretally_owner owner,
				  enum coretally_status status, uint64_t value)
{
	const struct coretally_count count = { .status = status, .value = value };

	return *slice_sums_add(sums, &(struct coretally_row){ .owner = &owner, .counts = &count });
}

static uint64_t add_to_thread(struct slice_sums *sums, pid_t tid, uint64_t start_ns,
			      uint64_t end_ns)
{
	const struct coretally_owner owner = { .tid = tid,
					       .thread_start_ns = start_ns,
					       .thread_end_ns = end_ns };

	return add(sums, owner, CORETALLY_COUNTED, 10).value;
}

TEST(a_tid_starts_anew_even_if_its_end_was_not_seen)
{
	struct slice_sums sums;

	slice_sums_init(&sums, 1, true);
	assert_int_equal(add_to_thread(&sums, 7, 1, 0), 10);
	assert_int_equal(add_to_thread(&sums, 7, 1, 0), 20);
	assert_int_equal(add_to_thread(&sums, 7, 2, 0), 10);
	assert_int_equal(add_to_thread(&sums, 7, 2, 3), 20);
	assert_int_equal(add_to_thread(&sums, 7, 2, 0), 30);
	for (int i = 0; i < 2 * ENDED_THREADS_KEPT; i++)
		assert_int_equal(add_to_thread(&sums, 8 + i, 4, 5), 10);
	assert_int_equal(sums.totals.count, ENDED_THREADS_KEPT);
	slice_sums_clear(&sums);
}

TEST(threads_of_another_namespace_are_told_apart)
{
	struct slice_sums sums;

	slice_sums_init(&sums, 1, true);
	assert_int_equal(add_to_thread(&sums, 0, 1, 0), 10);
	assert_int_equal(add_to_thread(&sums, 0, 2, 0), 10);
	assert_int_equal(add_to_thread(&sums, 0, 1, 0), 20);
	slice_sums_clear(&sums);
}

TEST(a_total_that_missed_a_slice_stays_marked)
{
	const struct coretally_owner owner = { .cpu = 3 };
	struct slice_sums sums;

	slice_sums_init(&sums, 1, false);
	assert_int_equal(add(&sums, owner, CORETALLY_UNSUPPORTED, 0).status, CORETALLY_UNSUPPORTED);
	assert_int_equal(add(&sums, owner, CORETALLY_COUNTED, 5).status, CORETALLY_COUNTED);
	assert_int_equal(add(&sums, owner, CORETALLY_NOT_COUNTED, 0).value, 5);
	assert_int_equal(add(&sums, owner, CORETALLY_COUNTED, 5).status, CORETALLY_ESTIMATED);
	slice_sums_clear(&sums);
}

/* Slices on one CPU that touch or seem to overlap, at an IPC of 1.5. */
static json_t *timeline_of(int nr_slices)
{
	struct coretally_snapshot *layout = two_types_finish(two_types_tally());
	const struct coretally_owner owner = { .cpu = 2, .thread_comm = "t" };
	const struct coretally_count counts[NR_EVENTS] = { { CORETALLY_COUNTED, 200, 200, 1, 1 },
							   { CORETALLY_COUNTED, 300, 300, 1, 1 },
							   { .status = CORETALLY_UNSUPPORTED } };
	struct coretally_row row = { .owner = &owner, .core_type = ATOM, .counts = counts };
	struct coretally_slice slice = { 86400 * NS_PER_SEC, &row };
	struct timeline timeline = { .out = tmpfile(), .layout = layout };
	json_t *events;

	assert_int_equal(timeline_begin(&timeline), 0);
	for (int i = 0; i < nr_slices; i++, slice.time_ns += row.runtime_ns - random_below(500)) {
		row.runtime_ns = 500 + random_below(100000);
		assert_int_equal(timeline_add(&timeline, &slice), 0);
	}
	assert_int_equal(timeline_end(&timeline), 0);
	rewind(timeline.out);
	events = json_loadf(timeline.out, 0, NULL);
	assert_true(json_is_array(events));
	fclose(timeline.out);
	coretally_snapshot_free(layout);
	return events;
}

TEST(neighbours_do_not_overlap_when_times_are_rounded_down)
{
	json_t *events = timeline_of(3000), *event;
	int64_t free_from = 0, seen = 0;
	double start, length;
	size_t i;

	json_array_foreach(events, i, event) {
		if (json_unpack(event, "{s:F, s:F}", "ts", &start, "dur", &length))
			continue;
		assert_true((int64_t)(start * 1000) >= free_from);
		free_from = (int64_t)(start * 1000) + (int64_t)(length * 1000);
		seen++;
	}
	assert_int_equal(seen, 3000);
	json_decref(events);
}

TEST(ipc_drops_only_after_the_last_of_a_run_of_slices)
{
	json_t *events = timeline_of(3), *event;
	size_t i, seen = 0;
	double ipc;

	json_array_foreach(events, i, event)
		if (json_unpack(event, "{s:{s:F}}", "args", "IPC", &ipc) == 0)
			assert_true(ipc == (seen++ < 3 ? 1.5 : 0));
	assert_int_equal(seen, 4);
	json_decref(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tid_starts_anew_even_if_its_end_was_not_seen),
		cmocka_unit_test(threads_of_another_namespace_are_told_apart),
		cmocka_unit_test(a_total_that_missed_a_slice_stays_marked),
		cmocka_unit_test(neighbours_do_not_overlap_when_times_are_rounded_down),
		cmocka_unit_test(ipc_drops_only_after_the_last_of_a_run_of_slices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
