/* SPDX-License-Identifier: MIT */
/*
 * Decides which events open together, by trying them. The kernel accepts any group that fits an
 * empty PMU, and if others hold counters, as the NMI watchdog does, it may never run it.
 */
#pragma once

#include "collect/backend.h"

enum placing {
	PLACED_IN_GROUP,
	PLACED_ALONE,	/* in a strict group, this means that even an empty PMU is too small */
	PLACED_NOWHERE, /* a default event that is left out */
};

/* Of one event on one CPU. */
struct placement {
	size_t first; /* the first event of the group that it belongs to; itself if there is none */
	enum placing placing;
};

/* NULL when out of memory. @config must outlive it. */
struct groups *groups_new(const struct backend_config *config, enum coretally_backend backend);
void groups_free(struct groups *groups);

/*
 * A placement for each event, good until the next call, or NULL when out of memory. They warn once
 * of what gets no time. The first is for events on a CPU, the second for those of a task.
 */
const struct placement *groups_on_cpu(struct groups *groups, int cpu);
const struct placement *groups_on_tasks(struct groups *groups, size_t core_type);

/*
 * Others can take the counters later. The first takes the times of a CPU's or a target's total; the
 * second, called after a collection, warns once of an event that has waited too long for its turn.
 */
void groups_note_times(struct groups *groups, const struct credit *total);
void groups_tell_of_waits(struct groups *groups);
