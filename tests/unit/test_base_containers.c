// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/table.h"
#include "testing.h"

#define NR_KEYS 500

TEST(an_array_keeps_its_items_and_adds_zeroed_ones)
{
	autofree uint64_t *items = NULL;
	size_t count = 0;

	for (uint64_t i = 0; i < 1000; i++) {
		uint64_t *item = array_push(items, count);

		assert_int_equal(*item, 0);
		*item = i * i;
	}
	assert_int_equal(count, 1000);
	for (uint64_t i = 0; i < count; i++)
		assert_int_equal(items[i], i * i);
}

TEST(a_table_agrees_with_an_array_through_any_changes)
{
	struct table table = { .value_size = sizeof(int) };
	int *model[NR_KEYS] = { 0 }, *value, previous = -1;
	size_t count = 0;

	for (int round = 0; round < 50000; round++) {
		int index = (int)random_below(NR_KEYS);
		char key[32];
		size_t size = snprintf(key, sizeof(key), "%0*d", index % 25, index);
		bool added;

		assert_ptr_equal(table_find(&table, key, size), model[index]);
		if (model[index] && random_below(2)) {
			table_remove(&table, take_ptr(model[index]));
			count--;
			continue;
		}
		value = table_insert(&table, key, size, &added);
		assert_int_equal(added, !model[index]);
		assert_string_equal(table_key(&table, value), key);
		if (added) {
			assert_int_equal(*value, 0);
			*value = round;
			model[index] = value;
			count++;
		}
		assert_ptr_equal(value, model[index]);
	}
	assert_int_equal(table.count, count);
	table_for_each(value, &table) {
		assert_true(*value > previous);
		previous = *value;
		count--;
	}
	assert_int_equal(count, 0);
	table_clear(&table);
}

TEST(keys_that_differ_only_in_length_are_different)
{
	struct table table = { .value_size = 1 };
	const char zeros[20] = "";

	for (size_t size = 0; size <= sizeof(zeros); size++) {
		void *value = table_insert(&table, zeros, size, NULL);

		assert_int_equal((uintptr_t)table_key(&table, value) % 8, 0);
	}
	assert_int_equal(table.count, sizeof(zeros) + 1);
	table_clear(&table);
	assert_null(table_find(&table, zeros, 1));
	assert_int_equal(table.value_size, 1);
}

TEST(a_walk_may_remove_every_value)
{
	struct table table = { .value_size = sizeof(int) };
	int *value, visits = 0;

	for (int key = 0; key < 100; key++)
		table_insert(&table, &key, sizeof(key), NULL);
	table_for_each(value, &table) {
		table_remove(&table, value);
		visits++;
	}
	assert_int_equal(visits, 100);
	assert_null(table_next(&table, NULL));
	table_clear(&table);
}

TEST(equal_strings_are_interned_once)
{
	struct table table = { 0 };
	char text[] = "cc1";
	const char *kept = table_intern(&table, text);

	text[2] = '\0';
	assert_string_equal(kept, "cc1");
	assert_string_equal(table_intern(&table, text), "cc");
	assert_ptr_equal(table_intern(&table, "cc1"), kept);
	assert_string_equal(table_intern(&table, ""), "");
	assert_null(table_intern(&table, NULL));
	table_clear(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_array_keeps_its_items_and_adds_zeroed_ones),
		cmocka_unit_test(a_table_agrees_with_an_array_through_any_changes),
		cmocka_unit_test(keys_that_differ_only_in_length_are_different),
		cmocka_unit_test(a_walk_may_remove_every_value),
		cmocka_unit_test(equal_strings_are_interned_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
