/* SPDX-License-Identifier: MIT */
/* How much history is kept, and how finely. docs/history.md explains each setting. */
#pragma once

#include <stdbool.h>

#include "base/units.h"

#define HISTORY_DEFAULT_FOLDER "/var/lib/coretally"

#define HISTORY_MIN_WRITE_PERIOD_NS (10 * NS_PER_MS)
#define HISTORY_MAX_WRITE_PERIOD_NS NS_PER_HOUR
#define HISTORY_MIN_BYTES (UINT64_C(1) << 20)

struct history_settings {
	uint64_t write_period_ns;     /* the finest resolution, and the most that a crash loses */
	uint64_t period_retention_ns; /* past this age, only sums by the minute are left */
	uint64_t minute_retention_ns; /* past this, only sums by the hour */
	uint64_t retention_ns;	      /* past this, nothing */
	uint64_t max_bytes;
	uint64_t process_budget; /* short processes an hour that are stored one by one */
	bool cmdline;		 /* store command lines, if the snapshots have them */
};

#define HISTORY_DEFAULTS                                                                \
	{                                                                               \
		.write_period_ns = 10 * NS_PER_SEC, .period_retention_ns = NS_PER_HOUR, \
		.minute_retention_ns = 7 * NS_PER_DAY, .retention_ns = 30 * NS_PER_DAY, \
		.max_bytes = UINT64_C(1) << 30, .process_budget = 10000,                \
	}
