/* SPDX-License-Identifier: MIT */
/* What a perf.data file says beyond its samples. perf tells a plug-in none of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unread bytes. Any may be damaged, so each read checks its bounds. */
struct bytes {
	const char *at;
	size_t size;
};

/* Parts that the file lacks are empty. */
struct recording {
	struct bytes file;
	struct bytes records;
	struct bytes pmus;
	struct bytes hybrid_topology;
};

/* Maps the one recording that this process has open. It stays empty if there is no such file. */
void recording_map(struct recording *recording);
void recording_unmap(struct recording *recording);

/* Finds the parts of @file. False if it is no recording in this machine's byte order. */
bool recording_parse(struct recording *recording, struct bytes file);

/* Visitors' strings lie in the file. Any result but 0 ends the walk and is returned. */

int recording_each_pmu(const struct recording *recording,
		       int (*visit)(void *ctx, const char *name, uint32_t type), void *ctx);

int recording_each_hybrid_pmu(const struct recording *recording,
			      int (*visit)(void *ctx, const char *name, const char *cpus),
			      void *ctx);

struct handover {
	int32_t tid;
	uint64_t time;
};

/* Takes the next fork or exit from @records. They come in the file's order, not that of time. */
bool recording_next_handover(struct bytes *records, struct handover *handover);
