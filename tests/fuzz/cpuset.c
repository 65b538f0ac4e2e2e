// SPDX-License-Identifier: MIT
#include "base/cpuset.h"
#include "tests/fuzz/fuzz.h"

static void fuzz_text(char *text)
{
	autofree char *written = NULL;
	struct coretally_error err;
	struct cpuset set, again;

	if (cpuset_parse(text, &set, &err))
		return;
	written = cpuset_format(&set);
	assert(!cpuset_parse(written, &again, &err));
	assert(!memcmp(&set, &again, sizeof(set)));
}
