// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/log.h"
#include "testing.h"

TEST(an_error_is_negative_whatever_it_was_given)
{
	assert_int_equal(error_set(NULL, ENOENT, "x"), -ENOENT);
	assert_int_equal(error_set(NULL, -ENOENT, "x"), -ENOENT);
	assert_int_equal(error_set(NULL, 0, "x"), -EIO);
	assert_int_equal(error_hint(NULL, error_input(NULL, "x"), "y"), -EINVAL);
}

TEST(an_error_holds_its_cause_and_its_remedy)
{
	struct coretally_error err;

	errno = EBUSY;
	error_hint(&err, error_set(&err, -EACCES, "CPU %d: %m", 3), "be %s", "root");
	assert_int_equal(err.code, -EACCES);
	assert_string_equal(err.message, "CPU 3: Permission denied");
	assert_string_equal(err.hint, "be root");
	assert_false(err.bad_input);
}

TEST(a_new_error_may_quote_the_old_one_and_drops_its_hint)
{
	struct coretally_error err;

	error_no_memory(&err);
	error_input(&err, "line 2: %s", err.message);
	assert_string_equal(err.message, "line 2: out of memory");
	assert_string_equal(err.hint, "");
	assert_true(err.bad_input);
}

TEST(a_long_message_is_cut)
{
	struct coretally_error err;

	error_hint(&err, error_input(&err, "%5000d", 1), "%5000d", 1);
	assert_int_equal(strlen(err.message), sizeof(err.message) - 1);
	assert_int_equal(strlen(err.hint), sizeof(err.hint) - 1);
}

static void note_length(enum coretally_log_level level, const char *message, void *lengths)
{
	((size_t *)lengths)[level] = strlen(message);
}

TEST(a_log_message_arrives_whole_or_is_not_wanted)
{
	size_t lengths[CORETALLY_LOG_DEBUG + 1] = { 0 };

	log_say(NULL, CORETALLY_LOG_WARN, "x");
	log_say(&(struct logger){ NULL, lengths }, CORETALLY_LOG_WARN, "x");
	log_say(&(struct logger){ note_length, lengths }, CORETALLY_LOG_DEBUG, "%100000d", 1);
	assert_int_equal(lengths[CORETALLY_LOG_WARN], 0);
	assert_int_equal(lengths[CORETALLY_LOG_DEBUG], 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_error_is_negative_whatever_it_was_given),
		cmocka_unit_test(an_error_holds_its_cause_and_its_remedy),
		cmocka_unit_test(a_new_error_may_quote_the_old_one_and_drops_its_hint),
		cmocka_unit_test(a_long_message_is_cut),
		cmocka_unit_test(a_log_message_arrives_whole_or_is_not_wanted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
