// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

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

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t\r\n");
}

char *text_after_bom(char *text)
{
	return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
}

void hint_add(struct coretally_error *err, const char *format, ...)
{
	size_t used = err ? strlen(err->hint) : 0;
	va_list args;

	if (!err || used + 2 >= sizeof(err->hint))
		return;
	if (used)
		err->hint[used++] = '\n';
	va_start(args, format);
	vsnprintf(err->hint + used, sizeof(err->hint) - used, format, args);
	va_end(args);
}
