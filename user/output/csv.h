/* SPDX-License-Identifier: MIT */
/* CSV as RFC 4180 has it, but with plain newlines. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct csv {
	FILE *out;
	bool in_line;
};

/* Hostile bytes stay text: one line, and no formula to a spreadsheet. NULL is an empty field. */
void csv_text(struct csv *csv, const char *bytes);
void csv_u64(struct csv *csv, uint64_t value);
__attribute__((format(printf, 2, 3))) void csv_number(struct csv *csv, const char *format, ...);
void csv_end_line(struct csv *csv);
