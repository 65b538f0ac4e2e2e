/* SPDX-License-Identifier: MIT */
/* Moments, as people type them. They are nanoseconds since 1970. */
#pragma once

#include <coretally.h>

/*
 * "10m", "2 hours ago", "yesterday 03:00", "2026-12-25T03:00Z", "@1798196400" and the like.
 * A time of day alone is the first one after @after, or the latest one up to @now if that is 0.
 */
int timestamp_parse(const char *typed, int64_t now, int64_t after, int64_t *moment,
		    struct coretally_error *err);

struct timestamp_text {
	char text[40];
};

/* In local time, to the second. */
struct timestamp_text timestamp_format(int64_t moment);
