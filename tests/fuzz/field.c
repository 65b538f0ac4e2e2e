// SPDX-License-Identifier: MIT
#include "events/field.h"
#include "tests/fuzz/fuzz.h"

static void fuzz_text(char *text)
{
	union event_attr attr = { .config3 = 0 };
	struct field field;

	if (field_parse(text, &field))
		return;
	assert(field.word <= 3 && field.mask);
	assert(!field_set(&field, field_max(&field), &attr));
	assert((attr.perf.config | attr.perf.config1 | attr.perf.config2 | attr.config3) ==
	       field.mask);
}
