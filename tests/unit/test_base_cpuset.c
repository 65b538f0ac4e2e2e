// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/cpuset.h"
#include "testing.h"

TEST(lists_as_people_type_them_have_one_written_form)
{
	static const char *const cases[][2] = {
		{ "", "" },
		{ " \n", "" },
		{ "0", "0" },
		{ "0,1", "0-1" },
		{ "8,0-3,2", "0-3,8" },
		{ " 0 - 3 , 8\r\n", "0-3,8" },
		{ "010", "10" },
		{ "5-5", "5" },
		{ "63,64", "63-64" },
		{ "0-8191", "0-8191" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *text = NULL;
		struct cpuset set;

		assert_int_equal(cpuset_parse(cases[i][0], &set, NULL), 0);
		text = cpuset_format(&set);
		assert_string_equal(text, cases[i][1]);
	}
}

TEST(a_bad_list_is_quoted_and_changes_nothing)
{
	static const char *const cases[] = {
		"x",
		"-1",
		"1-",
		"3-1",
		"1--2",
		"1-2-3",
		",1",
		"1,,2",
		"1 2",
		"0x1",
		"1.5",
		"+1",
		"1;2",
		"8192",
		"0-8192",
		"4294967296",
		"99999999999999999999999",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cpuset set = { { 0x50 } }, before = set;
		struct coretally_error err;

		assert_int_equal(cpuset_parse(cases[i], &set, &err), -EINVAL);
		assert_memory_equal(&set, &before, sizeof(set));
		assert_non_null(strstr(err.message, cases[i]));
		assert_true(err.bad_input && *err.hint);
	}
}

/* Runs of members and of gaps, so that ranges start and end anywhere in a word. */
static void fill(struct cpuset *set, bool model[MAX_CPUS])
{
	uint64_t run = 1 + random_below(200);
	bool member = random_below(2);

	*set = (struct cpuset){ 0 };
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		member ^= !random_below(run);
		model[cpu] = member;
		if (member)
			cpuset_add(set, cpu);
	}
}

TEST(any_set_survives_being_written_and_read)
{
	for (int round = 0; round < 200; round++) {
		autofree char *text = NULL;
		struct cpuset set, parsed;
		bool model[MAX_CPUS];

		fill(&set, model);
		text = cpuset_format(&set);
		assert_int_equal(cpuset_parse(text, &parsed, NULL), 0);
		assert_memory_equal(&parsed, &set, sizeof(set));
	}
}

TEST(walking_a_set_meets_each_member_in_order)
{
	for (int round = 0; round < 100; round++) {
		int count = 0, last = -1;
		bool model[MAX_CPUS];
		struct cpuset set;

		fill(&set, model);
		for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
			if (!model[cpu])
				continue;
			assert_int_equal(cpuset_next(&set, last), cpu);
			last = cpu;
			count++;
		}
		assert_int_equal(cpuset_next(&set, last), -1);
		assert_int_equal(cpuset_last(&set), last);
		assert_int_equal(cpuset_count(&set), count);
		assert_false(cpuset_has(&set, -1) || cpuset_has(&set, MAX_CPUS));
	}
}

TEST(set_operations_agree_with_logic)
{
	for (int round = 0; round < 50; round++) {
		struct cpuset a, b, either, both, only_a;
		bool in_a[MAX_CPUS], in_b[MAX_CPUS];

		fill(&a, in_a);
		fill(&b, in_b);
		either = both = only_a = a;
		cpuset_unite(&either, &b);
		cpuset_intersect(&both, &b);
		cpuset_subtract(&only_a, &b);

		for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
			assert_int_equal(cpuset_has(&either, cpu), in_a[cpu] || in_b[cpu]);
			assert_int_equal(cpuset_has(&both, cpu), in_a[cpu] && in_b[cpu]);
			assert_int_equal(cpuset_has(&only_a, cpu), in_a[cpu] && !in_b[cpu]);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_as_people_type_them_have_one_written_form),
		cmocka_unit_test(a_bad_list_is_quoted_and_changes_nothing),
		cmocka_unit_test(any_set_survives_being_written_and_read),
		cmocka_unit_test(walking_a_set_meets_each_member_in_order),
		cmocka_unit_test(set_operations_agree_with_logic),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
