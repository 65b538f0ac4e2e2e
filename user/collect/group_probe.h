/* SPDX-License-Identifier: MIT */
/* Opens a group for a moment, to see whether a PMU runs it. */
#pragma once

#include "collect/groups.h"

struct group_probe {
	const struct backend_config *config;
	struct placement *placements;
	int cpu;
	bool on_tasks; /* the real events will be a task's, which rank below a CPU's */
	bool remote;   /* we are not running on the CPU, so the events are the CPU's own */
	uint64_t *wait_budget_ns; /* how long it may still wait for rotation; see groups.c */
	bool starved;		  /* a wait has run out, so another would too */
	int *fds;
	size_t nr_fds;
};

/*
 * Each of these takes the events from @first to @last that are placed in the group of @first, and
 * places alone those that not even an empty PMU has room for.
 */

/* Whether there is room for them right now. If not, they may still get their turn. */
bool group_probe_runs_at_once(struct group_probe *probe, size_t first, size_t last);

/* Whether they are sure never to run while the other users of the PMU stay. */
bool group_probe_starves(struct group_probe *probe, size_t first, size_t last);

/* Pins them until the probe ends. Returns false if that found no room. */
bool group_probe_hold(struct group_probe *probe, size_t first, size_t last);

/* Whether @event can do without its group, as Intel's top-down events cannot. */
bool group_probe_opens_alone(const struct group_probe *probe, size_t event);

/* Calls @run in a thread on the probe's CPU; or here and remotely, if no thread can go there. */
void group_probe_visit(struct group_probe *probe, void *(*run)(void *ctx), void *ctx);

void group_probe_end(struct group_probe *probe);
