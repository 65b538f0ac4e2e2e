/* SPDX-License-Identifier: MIT */
/* What the names given to query -G stand for: a path, a systemd unit or a glob. */
#pragma once

#include "history/scan.h"

#define MAX_READINGS 5

struct cgroup_name {
	const char *typed;
	char *readings[MAX_READINGS]; /* patterns that it may mean, the likeliest first */
	size_t nr_readings;
	size_t best; /* the first that some cgroup matches; nr_readings if none does */
	bool ran;    /* the answer has counts from it */
};

/* Zeroed, it selects everything. */
struct cgroup_filter {
	struct cgroup_name *names;
	const char **patterns; /* each name's best reading, for struct history_query */
	size_t count;
};

/* Looks for the names among this machine's cgroups. Always call cgroup_filter_clear(). */
int cgroup_filter_init(struct cgroup_filter *filter, char *const *names, size_t count,
		       struct coretally_error *err);
void cgroup_filter_clear(struct cgroup_filter *filter);

/* False if each name is the plain path of a cgroup that has been seen. */
bool cgroup_filter_needs_history(const struct cgroup_filter *filter);

/* A cgroup_visit_fn that tells the filter, @ctx, of a cgroup. */
int cgroup_filter_see(uint64_t id, const char *path, void *ctx);

/* Notes which names an item of the answer belongs to. */
void cgroup_filter_note(struct cgroup_filter *filter, const struct history_item *item);
