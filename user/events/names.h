/* SPDX-License-Identifier: MIT */
/* Every name that a machine answers to. */
#pragma once

#include "events/resolver.h"

struct name {
	const char *name;
	const struct pmu *pmu; /* NULL for a tool event */
	const char *source;
	const char *description, *unit; /* each may be NULL */
	const char *spelling;		/* NULL for pmu/name/ */
	bool is_metric, deprecated;
};

struct name_walk {
	struct resolver *resolver;
	/* Any result but 0 ends the walk and is returned. */
	int (*visit)(const struct name *name, void *ctx);
	void *ctx;
	struct coretally_error *err;
	bool with_uncountable; /* also generic hardware names where there is no core PMU */
};

int names_walk(const struct name_walk *walk);

/* Each source's part of that. */
int generic_walk(const struct name_walk *walk);
int sysfs_walk(const struct name_walk *walk, const struct pmu *pmu);
int vendor_walk(const struct name_walk *walk, const struct pmu *pmu);
int libpfm_walk(const struct name_walk *walk);
int builtin_metric_walk(const struct name_walk *walk);
int tracepoint_walk(const struct name_walk *walk);
