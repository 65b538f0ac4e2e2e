// SPDX-License-Identifier: MIT
#include "base/clock.h"
#include "history/when.h"
#include "tests/fuzz/fuzz.h"

#define NOW (INT64_C(1798201800) * (int64_t)NS_PER_SEC)

static void fuzz_text(char *text)
{
	struct coretally_error err;
	int64_t moment, again;
	uint64_t ns;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 0);
	duration_parse(text, &ns, &err);
	moment_parse(text, NOW, NOW / 2, &moment, &err);
	if (moment_parse(text, NOW, 0, &moment, &err))
		return;
	assert(moment >= 0);
	/* What we print reads back, unless summer time makes it ambiguous. */
	if (!moment_parse(moment_format(moment).text, NOW, 0, &again, &err))
		assert(again == moment - moment % (int64_t)NS_PER_SEC);
	else
		assert(strstr(err.message, "twice"));
}
