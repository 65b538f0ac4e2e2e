// SPDX-License-Identifier: MIT
#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

#include "base/text.h"

int number_parse(const char *text, uint64_t *value)
{
	unsigned long long parsed;
	char *end;

	text = text_skip_space(text);
	if (!isdigit((unsigned char)*text))
		return -EINVAL;
	errno = 0;
	parsed = strtoull(text, &end, text[0] == '0' && (text[1] | 0x20) == 'x' ? 16 : 10);
	if (*text_skip_space(end))
		return -EINVAL;
	if (errno)
		return -ERANGE;
	*value = parsed;
	return 0;
}

uint64_t number_scale(uint64_t value, uint64_t times, uint64_t over)
{
	unsigned __int128 scaled = ((unsigned __int128)value * times + over / 2) / over;

	return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}

double number_parse_real(const char *text, const char **end)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	double value = 0;
	char *stop = NULL;

	if (plain) {
		value = strtod_l(text, &stop, plain);
		freelocale(plain);
	}
	*end = stop ? stop : text;
	return value;
}
