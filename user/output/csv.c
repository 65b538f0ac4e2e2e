// SPDX-License-Identifier: MIT
#include "output/csv.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

static void start_field(struct csv *csv)
{
	if (csv->in_line)
		fputc(',', csv->out);
	csv->in_line = true;
}

void csv_text(struct csv *csv, const char *bytes)
{
	autofree char *text = bytes ? text_printable(bytes) : NULL;
	const char *quote;

	start_field(csv);
	if (!text || !*text)
		return;
	quote = strpbrk(text, ",;\"") ? "\"" : "";
	fputs(quote, csv->out);
	if (strspn(text + strspn(text, " "), "=+-@"))
		fputc('\'', csv->out);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', csv->out);
		fputc(*at, csv->out);
	}
	fputs(quote, csv->out);
}

void csv_number(struct csv *csv, const char *format, ...)
{
	va_list args;

	start_field(csv);
	va_start(args, format);
	vfprintf(csv->out, format, args);
	va_end(args);
}

void csv_u64(struct csv *csv, uint64_t value)
{
	csv_number(csv, "%" PRIu64, value);
}

void csv_end_line(struct csv *csv)
{
	fputc('\n', csv->out);
	csv->in_line = false;
}
