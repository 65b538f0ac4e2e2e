// SPDX-License-Identifier: MIT
#include <ctype.h>

#include "base/number.h"
#include "tests/fuzz/fuzz.h"

/* What is accepted has the value that long multiplication gives. */
static void fuzz_text(char *text)
{
	static const char digits[] = "0123456789abcdef";
	unsigned int base = strpbrk(text, "xX") ? 16 : 10;
	unsigned __int128 expected = 0;
	uint64_t value;

	if (number_parse(text, &value))
		return;
	for (; *text; text++)
		if (isxdigit((unsigned char)*text))
			expected = expected * base +
				   (unsigned int)(strchr(digits, tolower(*text)) - digits);
	assert(expected == value);
}
