// SPDX-License-Identifier: MIT
#include <jansson.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "testing.h"

static void assert_becomes(const char *bytes, const char *as_utf8, const char *as_printable)
{
	autofree char *utf8 = text_utf8(bytes), *printable = text_printable(bytes);

	assert_string_equal(utf8, as_utf8);
	assert_string_equal(printable, as_printable);
}

TEST(text_in_any_script_stays_as_it_is)
{
	static const char *const cases[] = { "", "kworker/0:1", "a \"b\",c", "größe", "核心", "🐧" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_becomes(cases[i], cases[i], cases[i]);
}

TEST(bytes_that_are_not_utf8_are_spelled_out)
{
	static const char *const cases[][2] = {
		{ "a\xffz", "a\\xffz" },
		{ "cut\xe6\xa0", "cut\\xe6\\xa0" },		/* as the kernel cuts a long name */
		{ "\xc0\xaf", "\\xc0\\xaf" },			/* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* past the last character */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_becomes(cases[i][0], cases[i][1], cases[i][1]);
}

TEST(a_terminal_gets_no_controls)
{
	static const char *const cases[][2] = {
		{ "\x1b[2J", "\\x1b[2J" },
		{ "a\r\n\t\x7f", "a\\x0d\\x0a\\x09\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" },	       /* the one-character CSI */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* the line separator */
		{ "\xe2\x80\x8f", "\\xe2\\x80\\x8f" }, /* the right-to-left mark */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_becomes(cases[i][0], cases[i][0], cases[i][1]);
}

static bool jansson_takes(const char *text)
{
	json_t *string = json_string(text);
	bool taken = string;

	json_decref(string);
	return taken;
}

TEST(any_bytes_become_utf8_and_change_only_if_they_were_not)
{
	for (int round = 0; round < 20000; round++) {
		autofree char *utf8 = NULL, *printable = NULL;
		char bytes[8] = "";

		for (size_t i = random_below(sizeof(bytes)); i--;)
			bytes[i] = (char)(random_below(2) ? 0x80 + random_below(64) :
							    1 + random_below(255));
		utf8 = text_utf8(bytes);
		printable = text_printable(bytes);
		assert_true(jansson_takes(utf8) && jansson_takes(printable));
		assert_int_equal(strcmp(utf8, bytes) == 0, jansson_takes(bytes));
		for (const char *at = printable; *at; at++)
			assert_true((unsigned char)*at >= ' ' && *at != 0x7f);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_in_any_script_stays_as_it_is),
		cmocka_unit_test(bytes_that_are_not_utf8_are_spelled_out),
		cmocka_unit_test(a_terminal_gets_no_controls),
		cmocka_unit_test(any_bytes_become_utf8_and_change_only_if_they_were_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
