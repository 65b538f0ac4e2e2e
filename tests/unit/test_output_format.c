// SPDX-License-Identifier: MIT
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/format.h"
#include "testing.h"

TEST(an_amount_fits_five_columns_and_reads_back_within_its_rounding)
{
	for (int i = 0; i < 50000; i++) {
		double value = (double)(random_u64() >> random_below(64));
		const struct cell cell = format_amount(value);
		const char *suffixes = "kMGTPE";
		char *suffix;
		double read = strtod(cell.text, &suffix);

		if (*suffix)
			read *= pow(1000, (double)(strchr(suffixes, *suffix) - suffixes + 1));
		assert_true(strlen(cell.text) <= 5);
		assert_true(fabs(read - value) <= value * 0.00501);
	}
}

TEST(rounding_carries_into_the_next_unit)
{
	assert_string_equal(format_amount(999).text, "999");
	assert_string_equal(format_amount(9996).text, "10.0k");
	assert_string_equal(format_amount(999600).text, "1.00M");
	assert_string_equal(format_duration(999600).text, "1.00ms");
	assert_string_equal(format_duration(UINT64_C(5400000000000)).text, "90.0m");
}

static void assert_name(const char *bytes, int columns, const char *expected)
{
	char *name = format_name(bytes, columns);

	assert_string_equal(name, expected);
	free(name);
}

TEST(a_name_is_cut_by_columns_and_never_inside_a_character)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_name("ab", 4, "ab  ");
	assert_name("日本語", 5, "日本 ");
	assert_name("a\033[2J", 9, "a\\x1b[2J ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_amount_fits_five_columns_and_reads_back_within_its_rounding),
		cmocka_unit_test(rounding_carries_into_the_next_unit),
		cmocka_unit_test(a_name_is_cut_by_columns_and_never_inside_a_character),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
