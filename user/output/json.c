// SPDX-License-Identifier: MIT
#include "output/json.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/text.h"

json_t *json_text(const char *bytes)
{
	autofree char *text = NULL;

	if (!bytes)
		return json_null();
	text = text_utf8(bytes);
	return json_string(text);
}

json_t *json_u64(uint64_t value)
{
	return value > INT64_MAX ? json_real((double)value) : json_integer((json_int_t)value);
}

int json_print_line(FILE *out, json_t *object)
{
	/* Sixteen digits hold a Unix time to the microsecond. */
	autofree char *line =
		json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16));

	json_decref(object);
	if (!line)
		return -ENOMEM;
	fputs(line, out);
	fputc('\n', out);
	return 0;
}
