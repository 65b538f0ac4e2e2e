/* SPDX-License-Identifier: MIT */
/* Unsigned LEB128: seven bits a byte, lowest first, with the top bit set on all but the last. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define VARINT_MAX_BYTES 10

/* Returns the end of what it wrote. */
static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		*out++ = (uint8_t)(value | 0x80);
	*out++ = (uint8_t)value;
	return out;
}

/* Advances @in. False if the number is cut short by @end, or does not fit. */
static inline bool varint_get(const uint8_t **in, const uint8_t *end, uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; *in != end && (shift < 63 || **in <= 1); shift += 7) {
		uint8_t byte = *(*in)++;

		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}
