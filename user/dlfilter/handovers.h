/* SPDX-License-Identifier: MIT */
/* When each tid of a recording was given out or given up, which tells its threads apart. */
#pragma once

#include "dlfilter/recording.h"

struct handovers {
	struct handover *items; /* by tid, then by time */
	size_t count;
};

int handovers_read(struct handovers *handovers, const struct recording *recording);
void handovers_clear(struct handovers *handovers);

/* The last handover of @tid up to @time; 0 if none was recorded. */
uint64_t handovers_find(const struct handovers *handovers, int32_t tid, uint64_t time);
