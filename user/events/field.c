// SPDX-License-Identifier: MIT
#include "events/field.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

static uint64_t low_bits(unsigned long count)
{
	return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Reads the number that follows the separator at @text. */
static bool take_bit(const char **text, unsigned long *bit)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[1]))
		return false;
	*bit = strtoul(*text + 1, &end, 10);
	*text = end;
	return *bit < 64;
}

int field_parse(const char *text, struct field *field)
{
	struct field parsed = {};

	if (strncasecmp(text, "config", 6) != 0)
		return -EINVAL;
	text += 6;
	if (*text >= '1' && *text <= '3')
		parsed.word = (unsigned int)(*text++ - '0');
	if (!*text)
		parsed.mask = UINT64_MAX;
	for (char separator = ':'; *text == separator; separator = ',') {
		unsigned long first, last;

		if (!take_bit(&text, &first))
			return -EINVAL;
		last = first;
		if (*text == '-' && (!take_bit(&text, &last) || last < first))
			return -EINVAL;
		parsed.mask |= low_bits(last + 1) & ~low_bits(first);
	}
	if (*text)
		return -EINVAL;
	*field = parsed;
	return 0;
}

uint64_t field_max(const struct field *field)
{
	return low_bits((unsigned long)__builtin_popcountll(field->mask));
}

int field_set(const struct field *field, uint64_t value, union event_attr *attr)
{
	__u64 *words[] = { &attr->perf.config, &attr->perf.config1, &attr->perf.config2 };
	uint64_t bits = 0;

	if (value > field_max(field))
		return -ERANGE;
	for (uint64_t left = field->mask; left; left &= left - 1, value >>= 1)
		if (value & 1)
			bits |= left & -left;
	if (field->word == 3)
		attr->config3 = (attr->config3 & ~field->mask) | bits;
	else
		*words[field->word] = (*words[field->word] & ~field->mask) | bits;
	return 0;
}
