// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "testing.h"

TEST(a_file_of_any_length_is_read_whole)
{
	for (size_t length = 0; length < 2100; length += length % 512 == 1 ? 509 : 1) {
		autofree char *text = NULL;
		char written[2100] = "";

		memset(written, 'x', length);
		scratch_write(written, "file");
		assert_int_equal(file_read(&text, "%s/file", scratch_folder()), 0);
		assert_string_equal(text, written);
	}
}

TEST(only_the_space_at_the_end_is_dropped)
{
	autofree char *text = NULL;

	scratch_write(" a\nb \r\n\n", "file");
	assert_int_equal(file_read(&text, "%s/file", scratch_folder()), 0);
	assert_string_equal(text, " a\nb");
}

TEST(a_number_is_read_as_sysfs_writes_it)
{
	uint64_t value;

	scratch_write("0x00000000410fd034\n", "midr");
	scratch_write("<unknown>\n", "khz");
	assert_int_equal(file_read_u64(&value, "%s/midr", scratch_folder()), 0);
	assert_int_equal(file_read_u64(&value, "%s/khz", scratch_folder()), -EINVAL);
	assert_int_equal(value, 0x410fd034);
}

TEST(each_failure_has_its_own_errno)
{
	char *text = NULL;

	assert_int_equal(file_read(&text, "%s/absent", scratch_folder()), -ENOENT);
	assert_int_equal(file_read(&text, "%s", scratch_folder()), -EISDIR);
	assert_int_equal(file_read(&text, "/dev/zero"), -EFBIG);
	assert_null(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_file_of_any_length_is_read_whole),
		scratch_test(only_the_space_at_the_end_is_dropped),
		scratch_test(a_number_is_read_as_sysfs_writes_it),
		scratch_test(each_failure_has_its_own_errno),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
