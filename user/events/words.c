// SPDX-License-Identifier: MIT
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>

#include "events/source.h"

double real_parse(const char *text, const char **end)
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

char *text_format(const char *format, ...)
{
	va_list args;
	char *text;
	int ret;

	va_start(args, format);
	ret = vasprintf(&text, format, args);
	va_end(args);
	return ret < 0 ? NULL : text;
}
