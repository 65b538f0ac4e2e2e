/* SPDX-License-Identifier: MIT */
/*
 * The part of perf-dlfilter(1)'s binary interface that we use. perf's own header comes only with
 * perf itself; the unit tests drive the plug-in through that one, which proves this layout.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_CALLS __attribute__((visibility("default")))

/* perf only ever adds to the end. */
struct script_sample {
	uint64_t unused1[2];
	int32_t pid, tid;
	uint64_t time;
	uint64_t unused2;
	uint64_t id;
	uint64_t unused3;
	uint64_t period;
	uint64_t unused4[3];
	uint64_t trace_cycles; /* since the last sample of this event that had any */
	int32_t cpu;	       /* -1 if it was not recorded */
	uint32_t unused5;
	uint64_t unused6[11];
	const char *event;
};

/* perf overwrites all 128 slots when it loads the plug-in. */
struct script_services {
	void *unused1[2];
	char **(*arguments)(void *ctx, int *count);
	void *unused2[3];
	struct perf_event_attr *(*attr)(void *ctx);
	void *unused3[121];
};

PERF_CALLS extern struct script_services perf_dlfilter_fns;

PERF_CALLS int start(void **data, void *ctx);
PERF_CALLS int stop(void *data, void *ctx);

/* Gets every sample. */
PERF_CALLS int filter_event_early(void *data, const struct script_sample *sample, void *ctx);

/* Gets the samples that perf is about to print. */
PERF_CALLS int filter_event(void *data, const struct script_sample *sample, void *ctx);

PERF_CALLS const char *filter_description(const char **long_description);
