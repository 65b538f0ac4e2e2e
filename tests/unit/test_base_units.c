// SPDX-License-Identifier: MIT
#include "base/array.h"
#include "base/units.h"
#include "testing.h"

TEST(durations_add_up)
{
	char text[100];
	uint64_t ns;

	for (int round = 0; round < 1000; round++) {
		unsigned int days = random_below(999), minutes = random_below(999),
			     ms = random_below(9999);

		snprintf(text, sizeof(text), " %u Days %um%u.%03us ", days, minutes, ms / 1000,
			 ms % 1000);
		assert_int_equal(units_parse_duration(text, &ns, NULL), 0);
		assert_int_equal(ns, days * NS_PER_DAY + minutes * NS_PER_MINUTE + ms * NS_PER_MS);
	}
	assert_int_equal(units_parse_duration("0", &ns, NULL), 0);
	assert_int_equal(ns, 0);
	assert_int_equal(units_parse_duration("5", &ns, NULL), -EINVAL);
}

TEST(sizes_are_powers_of_1024_in_any_spelling)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} sizes[] = { { "4096", 4096 },
		      { "7 B", 7 },
		      { "4k", 4096 },
		      { " 4M\r\n", 4194304 },
		      { "1.5 GiB", 1610612736 },
		      { "2tb", 2199023255552 } };
	uint64_t bytes;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		assert_true(units_parse_size(sizes[i].text, &bytes));
		assert_int_equal(bytes, sizes[i].bytes);
	}
}

TEST(what_is_no_size_is_refused)
{
	static const char *const texts[] = {
		"",   "M",   "-4M",  "4MM",	 "4 M B",
		"4X", "1e3", "1,5M", "8388608T", "99999999999999999999999"
	};
	uint64_t bytes;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_false(units_parse_size(texts[i], &bytes));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_add_up),
		cmocka_unit_test(sizes_are_powers_of_1024_in_any_spelling),
		cmocka_unit_test(what_is_no_size_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
