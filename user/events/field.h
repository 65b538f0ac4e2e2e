/* SPDX-License-Identifier: MIT */
/* The bits of perf_event_attr that a file in a PMU's format/ folder names. */
#pragma once

#include "events/event.h"

struct field {
	unsigned int word; /* 0 for config, up to 3 for config3 */
	uint64_t mask;
};

/* Takes "config1:0-7,32", or a bare "config1" for the whole word. Returns 0 or -EINVAL. */
int field_parse(const char *text, struct field *field);

uint64_t field_max(const struct field *field);

/* Replaces the field's bits, lowest first. -ERANGE if @value is too wide. */
int field_set(const struct field *field, uint64_t value, union event_attr *attr);
