/* SPDX-License-Identifier: MIT */
/*
 * Streams time slices in the Trace Event Format, which Perfetto's viewer opens. The viewer groups
 * threads by process, so a core type stands as a process, and each of its CPUs as a thread.
 */
#pragma once

#include <coretally.h>

#include "base/table.h"

struct timeline {
	FILE *out;
	/* A snapshot from before the first slice: it names things, and its time is zero here. */
	const struct coretally_snapshot *layout;
	/* private */
	struct table tracks; /* by CPU */
	bool has_events;
};

/* These return 0 or -ENOMEM, and leave write errors in the stream. After a failure, only end. */
int timeline_begin(struct timeline *timeline);
int timeline_add(struct timeline *timeline, const struct coretally_slice *slice);

/* Marks that @lost slices are missing before @time_ns. */
int timeline_add_gap(struct timeline *timeline, uint64_t time_ns, uint64_t lost);

/* Completes the text and frees the rest, whatever failed before. */
int timeline_end(struct timeline *timeline);
