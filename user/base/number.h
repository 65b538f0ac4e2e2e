/* SPDX-License-Identifier: MIT */
/* Parsing and scaling numbers. */
#pragma once

#include <stdint.h>

/* Decimal or 0x hexadecimal, with any space around it. Returns 0, -EINVAL or -ERANGE. */
int number_parse(const char *text, uint64_t *value);

/* strtod() with a decimal point, whatever the program's locale. */
double number_parse_real(const char *text, const char **end);

/* @value * @times / @over, to the nearest, and at most UINT64_MAX. @over is not 0. */
uint64_t number_scale(uint64_t value, uint64_t times, uint64_t over);
