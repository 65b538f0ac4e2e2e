/* SPDX-License-Identifier: MIT */
/* Durations and moments, as people type them. Moments are nanoseconds since 1970. */
#pragma once

#include <coretally.h>

/* "90s", "1.5h", "1h 30m", "2 days". A number other than 0 needs its unit. */
int duration_parse(const char *text, uint64_t *ns, struct coretally_error *err);

/*
 * "10m", "2 hours ago", "yesterday 03:00", "2026-12-25T03:00Z", "@1798196400" and the like.
 * A time of day alone is the first one after @after, or the latest one up to @now if that is 0.
 */
int moment_parse(const char *typed, int64_t now, int64_t after, int64_t *moment,
		 struct coretally_error *err);

struct moment_text {
	char text[40];
};

/* In local time, to the second. */
struct moment_text moment_format(int64_t moment);

/* Reads "12", "1.5" or ".5", and returns its end or NULL. A number too big gives UINT64_MAX. */
const char *decimal_scan(const char *text, uint64_t *whole, uint64_t *billionths);
