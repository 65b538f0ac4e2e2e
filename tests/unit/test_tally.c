// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "tally/tally.h"
#include "testing.h"

#define NR_TYPES 3
#define NR_EVENTS 2

static struct tally *new_tally(enum coretally_by by)
{
	static const char *const names[] = { "big", "middle", "little" };
	struct schema *schema = schema_new(NR_TYPES, NR_EVENTS);
	struct tally *tally;

	for (size_t i = 0; i < NR_TYPES; i++)
		assert_int_equal(schema_set_type(schema, i, names[i], NULL), 0);
	for (size_t i = 0; i < NR_EVENTS; i++)
		assert_int_equal(schema_set_event(schema, i,
						  &(struct coretally_event){ .name = i ? "b" : "a",
									     .scale = 1 }),
				 0);
	schema_forbid(schema, 2, 1);
	tally = tally_new(schema, by);
	schema_unref(schema);
	return tally;
}

static void add(struct tally *tally, const struct coretally_owner *owner, size_t type,
		struct raw_count count)
{
	const struct raw_count counts[NR_EVENTS] = { count, count };

	tally_add(tally, &(struct credit){ .account = CORETALLY_ACCOUNT_TASKS,
					   .owner = owner,
					   .core_type = type,
					   .fields[FIELD_RUNTIME] = count.enabled_ns,
					   .counts = counts });
}

/* The snapshot must not need the tally. */
static struct coretally_snapshot *finish(struct tally *tally)
{
	struct coretally_snapshot *snapshot;

	assert_int_equal(tally_snapshot(tally, 0, 0, &snapshot), 0);
	tally_free(tally);
	return snapshot;
}

TEST(each_core_type_is_scaled_alone_and_after_summing)
{
	const struct coretally_owner owner = { .pid = 1, .comm = "x" };
	struct tally *tally = new_tally(CORETALLY_BY_PROCESS);
	struct coretally_snapshot *snapshot;
	const struct coretally_count *count;

	add(tally, &owner, 0, (struct raw_count){ 700, 100, 100 });
	add(tally, &owner, 1, (struct raw_count){ 300, 100, 50 });
	add(tally, &owner, 1, (struct raw_count){ 0, 100, 0 });
	add(tally, &owner, 2, (struct raw_count){ 0, 100, 0 });
	snapshot = finish(tally);
	count = coretally_snapshot_row(snapshot, 0)->counts;
	assert_true(count->status == CORETALLY_COUNTED && count->value == 700);
	count = coretally_snapshot_row(snapshot, 1)->counts;
	assert_true(count->status == CORETALLY_ESTIMATED && count->value == 1200);
	count = coretally_snapshot_row(snapshot, 2)->counts;
	assert_int_equal(count[0].status, CORETALLY_NOT_COUNTED);
	assert_int_equal(count[1].status, CORETALLY_UNSUPPORTED);
	assert_null(coretally_snapshot_row(snapshot, 3));
	coretally_snapshot_free(snapshot);
}

TEST(scaling_agrees_with_floating_point_and_never_wraps)
{
	for (int i = 0; i < 20000; i++) {
		uint64_t enabled = 2 + (random_u64() >> (1 + random_below(62)));
		const struct raw_count raw = { random_u64() >> random_below(64), enabled,
					       1 + random_below(enabled - 1) };
		long double exact = (long double)raw.raw * raw.enabled_ns / raw.running_ns;
		uint64_t value = count_scale(&raw, true).value;

		if (exact >= UINT64_MAX)
			assert_true(value >= UINT64_MAX - 4);
		else
			assert_true(value - exact <= 4 && exact - value <= 4 && value >= raw.raw);
	}
}

TEST(a_process_has_its_latest_name_and_first_parent_in_any_order)
{
	const struct coretally_owner parts[] = {
		{ .pid = 7, .ppid = 5, .as_of_ns = 10, .comm = "sh", .cgroup = "/a" },
		{ .pid = 7,
		  .ppid = 5,
		  .as_of_ns = 20,
		  .comm = "env",
		  .cgroup = "/a",
		  .end_ns = 25 },
		{ .pid = 7, .ppid = 1, .as_of_ns = 30, .comm = "cc1", .cgroup = "/b" },
	};

	for (size_t order = 0; order < 6; order++) {
		struct tally *tally = new_tally(CORETALLY_BY_PROCESS);
		struct coretally_snapshot *snapshot;
		const struct coretally_owner *owner;

		for (size_t i = 0; i < 3; i++)
			add(tally, &parts[(order + i * (1 + order / 3)) % 3], 0,
			    (struct raw_count){ 1, 1, 1 });
		snapshot = finish(tally);
		assert_int_equal(coretally_snapshot_summary(snapshot)->nr_rows, 1);
		owner = coretally_snapshot_row(snapshot, 0)->owner;
		assert_string_equal(owner->comm, "cc1");
		assert_string_equal(owner->cgroup, "/b");
		assert_int_equal(owner->ppid, 5);
		assert_int_equal(owner->end_ns, 25);
		coretally_snapshot_free(snapshot);
	}
}

static struct coretally_owner random_part(uint64_t time_ns)
{
	static const char *const names[] = { "/a", "/b", "/c", "/d" };
	pid_t pid = (pid_t)(1 + random_below(6));

	return (struct coretally_owner){ .pid = pid,
					 .tid = 10 * pid + (pid_t)random_below(3),
					 .start_ns = random_below(2),
					 .uid = (uid_t)random_below(3),
					 .as_of_ns = time_ns,
					 .comm = names[random_below(4)],
					 .thread_comm = names[random_below(4)],
					 .cgroup = names[random_below(4)] };
}

TEST(regrouping_parts_equals_grouping_from_the_start)
{
	for (enum coretally_by by = CORETALLY_BY_CGROUP; by <= CORETALLY_BY_THREAD; by++) {
		struct tally *parts = new_tally(CORETALLY_BY_PART), *direct = new_tally(by);
		struct coretally_snapshot *fine, *expected, *regrouped;
		const struct coretally_row *row;
		uint64_t added = 0, in_rows = 0;

		for (uint64_t i = 1; i <= 3000; i++) {
			const struct coretally_owner part = random_part(i);
			const struct raw_count count = { random_below(1000),
							 1000 + random_below(1000000),
							 random_below(1000) };
			size_t type = random_below(NR_TYPES);

			add(parts, &part, type, count);
			add(direct, &part, type, count);
			added += count.raw;
		}
		fine = finish(parts);
		expected = finish(direct);
		assert_int_equal(coretally_snapshot_regroup(fine, by, &regrouped, NULL), 0);
		assert_int_equal(coretally_snapshot_summary(regrouped)->nr_rows,
				 coretally_snapshot_summary(expected)->nr_rows);
		for (size_t i = 0; (row = coretally_snapshot_row(regrouped, i)); i++) {
			const struct coretally_row *twin = coretally_snapshot_row(expected, i);

			assert_int_equal(row->counts[0].value, twin->counts[0].value);
			assert_int_equal(row->owner->pid, twin->owner->pid);
			assert_string_equal(row->owner->comm ? row->owner->comm : "",
					    twin->owner->comm ? twin->owner->comm : "");
			in_rows += row->counts[0].raw;
		}
		assert_int_equal(in_rows, added);
		coretally_snapshot_free(fine);
		coretally_snapshot_free(expected);
		coretally_snapshot_free(regrouped);
	}
}

TEST(the_total_has_the_switches_of_every_account)
{
	const struct coretally_owner owner = { .pid = 1 };
	struct tally *tally = new_tally(CORETALLY_BY_PROCESS);
	struct coretally_snapshot *snapshot;

	tally_add(tally, &(struct credit){ .account = CORETALLY_ACCOUNT_TOTAL,
					   .fields[FIELD_RUNTIME] = 9 });
	tally_add(tally, &(struct credit){ .account = CORETALLY_ACCOUNT_IDLE,
					   .fields[FIELD_SWITCHES] = 2 });
	tally_add(tally, &(struct credit){ .account = CORETALLY_ACCOUNT_TASKS,
					   .owner = &owner,
					   .fields[FIELD_SWITCHES] = 5 });
	snapshot = finish(tally);
	assert_int_equal(coretally_snapshot_account(snapshot, 0, CORETALLY_ACCOUNT_TOTAL)->switches,
			 7);
	coretally_snapshot_free(snapshot);
}

TEST(rows_that_hide_a_key_do_not_regroup_by_it)
{
	struct coretally_snapshot *snapshot = finish(new_tally(CORETALLY_BY_THREAD)),
				  *regrouped = NULL;

	assert_int_equal(
		coretally_snapshot_regroup(snapshot, CORETALLY_BY_CGROUP, &regrouped, NULL),
		-EINVAL);
	assert_null(regrouped);
	coretally_snapshot_free(snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_core_type_is_scaled_alone_and_after_summing),
		cmocka_unit_test(scaling_agrees_with_floating_point_and_never_wraps),
		cmocka_unit_test(a_process_has_its_latest_name_and_first_parent_in_any_order),
		cmocka_unit_test(regrouping_parts_equals_grouping_from_the_start),
		cmocka_unit_test(the_total_has_the_switches_of_every_account),
		cmocka_unit_test(rows_that_hide_a_key_do_not_regroup_by_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
