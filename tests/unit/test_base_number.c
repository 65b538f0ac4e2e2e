// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "base/array.h"
#include "base/number.h"
#include "testing.h"

static uint64_t of_any_size(void)
{
	return random_u64() >> random_below(64);
}

TEST(any_number_is_read_back_in_either_base)
{
	for (int round = 0; round < 10000; round++) {
		uint64_t wanted = round ? of_any_size() : UINT64_MAX;
		char texts[4][32];

		snprintf(texts[0], sizeof(texts[0]), "%" PRIu64, wanted);
		snprintf(texts[1], sizeof(texts[1]), " \t0%" PRIu64 "\r\n", wanted); /* not octal */
		snprintf(texts[2], sizeof(texts[2]), "0x%" PRIx64, wanted);
		snprintf(texts[3], sizeof(texts[3]), "0X%016" PRIX64 " ", wanted);
		for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
			uint64_t value;

			assert_int_equal(number_parse(texts[i], &value), 0);
			assert_int_equal(value, wanted);
		}
	}
}

TEST(what_is_no_number_or_too_large_changes_nothing)
{
	static const char *const bad[] = { "",	  " ",	"-1",  "+1",   "1 2", "1.0",
					   "1e3", "0x", "0xg", "0x-1", "ff",  "1,000" };
	uint64_t value = 7;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(number_parse(bad[i], &value), -EINVAL);
	assert_int_equal(number_parse("18446744073709551616", &value), -ERANGE);
	assert_int_equal(number_parse("0x10000000000000000", &value), -ERANGE);
	assert_int_equal(value, 7);
}

TEST(scaling_neither_overflows_nor_loses_digits)
{
	assert_int_equal(number_scale(1, 1, 3), 0);
	assert_int_equal(number_scale(2, 1, 3), 1);
	assert_int_equal(number_scale(UINT64_MAX - 1, UINT64_MAX, UINT64_MAX), UINT64_MAX - 1);
	assert_int_equal(number_scale(UINT64_MAX, 2, 1), UINT64_MAX);
	assert_int_equal(number_scale((UINT64_C(1) << 53) + 1, 6, 2), (UINT64_C(3) << 53) + 3);
}

TEST(a_scaled_number_is_the_nearest_or_the_largest)
{
	for (int round = 0; round < 100000; round++) {
		uint64_t value = of_any_size(), times = of_any_size(), over = of_any_size() | 1;
		uint64_t scaled = number_scale(value, times, over);
		unsigned __int128 exact = (unsigned __int128)value * times;
		unsigned __int128 undone = (unsigned __int128)scaled * over;

		if (undone >= exact)
			assert_true(undone - exact <= over / 2);
		else
			assert_true(exact - undone <= over / 2 || scaled == UINT64_MAX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_number_is_read_back_in_either_base),
		cmocka_unit_test(what_is_no_number_or_too_large_changes_nothing),
		cmocka_unit_test(scaling_neither_overflows_nor_loses_digits),
		cmocka_unit_test(a_scaled_number_is_the_nearest_or_the_largest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
