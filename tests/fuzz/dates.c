// SPDX-License-Identifier: MIT
#include "base/units.h"
#include "history/timestamp.h"
#include "tests/fuzz/fuzz.h"

#define NOW (INT64_C(1798201800) * (int64_t)NS_PER_SEC)

static void fuzz_text(char *text)
{
	struct coretally_error err;
	int64_t moment, again;
	uint64_t ns;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 0);
	units_parse_duration(text, &ns, &err);
	units_parse_size(text, &ns);
	timestamp_parse(text, NOW, NOW / 2, &moment, &err);
	if (timestamp_parse(text, NOW, 0, &moment, &err))
		return;
	assert(moment >= 0);
	/* What we print reads back, unless summer time makes it ambiguous. */
	if (!timestamp_parse(timestamp_format(moment).text, NOW, 0, &again, &err))
		assert(again == moment - moment % (int64_t)NS_PER_SEC);
	else
		assert(strstr(err.message, "twice"));
}
