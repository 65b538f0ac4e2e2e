// SPDX-License-Identifier: MIT
/* Seeded properties of the syntax and of format fields. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "events/field.h"
#include "events/syntax.h"
#include "testing.h"

TEST(a_field_holds_its_value_and_touches_nothing_else)
{
	for (int round = 0; round < 2000; round++) {
		uint64_t before = random_u64(), value, expected = before;
		union event_attr attr = { .perf.config2 = before };
		char text[512] = "config2";
		int bits[64], count = 0;
		struct field field;

		for (int first = (int)random_below(40); first < 64;) {
			int last = first + (int)random_below((uint64_t)(64 - first));
			size_t used = strlen(text);

			snprintf(text + used, sizeof(text) - used, "%c%d-%d", count ? ',' : ':',
				 first, last);
			while (first <= last)
				bits[count++] = first++;
			first += (int)random_below(20);
		}
		value = count ? random_u64() >> (64 - count) : 0;
		for (int i = 0; i < count; i++)
			expected = (expected & ~(UINT64_C(1) << bits[i])) | (value >> i & 1)
										    << bits[i];
		assert_int_equal(field_parse(text, &field), 0);
		assert_int_equal(field_set(&field, value, &attr), 0);
		if (count < 64)
			assert_int_equal(field_set(&field, UINT64_C(1) << count, &attr), -ERANGE);
		assert_int_equal(attr.perf.config2, expected);
		assert_int_equal(attr.perf.config | attr.perf.config1 | attr.config3, 0);
	}
}

TEST(a_broken_format_is_refused)
{
	static const char *const texts[] = { "",	  "config4:0",	"config:",
					     "config:64", "config:7-0", "config:1,",
					     "config:1-", "config:-1",	"config:1 2" };
	struct field field;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_int_equal(field_parse(texts[i], &field), -EINVAL);
}

static const char *const samples[] = {
	"cycles",	    "a.b:u", "sched:sched_switch:k", "cpu/event=1,edge/pp", "p::E:M:c=1",
	"cpu/name='a,}/b'/"
};

static const char *any_space(void)
{
	return &" \t\r\n"[random_below(5)];
}

TEST(a_list_comes_apart_as_it_was_put_together)
{
	for (int round = 0; round < 1000; round++) {
		struct spec_list specs = {};
		const char *events[32];
		int groups[32], nr_groups = 0;
		size_t count = 0, size;
		char *text;
		FILE *out = open_memstream(&text, &size);

		for (uint64_t items = 1 + random_below(8); items--;) {
			uint64_t members = random_below(4);

			fprintf(out, "%s%s%s", count ? "," : "", any_space(), members ? "{" : "");
			for (uint64_t i = 0; i < (members ?: 1); i++) {
				events[count] = samples[random_below(ARRAY_SIZE(samples))];
				fprintf(out, "%s%s%s%s", i ? "," : "", any_space(), events[count],
					any_space());
				groups[count++] = members ? nr_groups : -1;
			}
			fputs(members ? "}:W" : "", out);
			nr_groups += members != 0;
		}
		fclose(out);
		assert_int_equal(syntax_parse(text, &specs, NULL), 0);
		assert_int_equal(specs.count, count);
		for (size_t i = 0; i < count; i++) {
			assert_string_equal(specs.items[i].text, events[i]);
			assert_memory_equal(text + specs.items[i].offset, events[i],
					    strlen(events[i]));
			assert_int_equal(specs.items[i].group, groups[i]);
		}
		spec_list_clear(&specs);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_field_holds_its_value_and_touches_nothing_else),
		cmocka_unit_test(a_broken_format_is_refused),
		cmocka_unit_test(a_list_comes_apart_as_it_was_put_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
