/* SPDX-License-Identifier: MIT */
/* The core types of the machine that made a recording. */
#pragma once

#include <coretally.h>
#include <linux/perf_event.h>

#include "base/table.h"
#include "dlfilter/recording.h"

/* Names are printable, and live as long as this does. */
struct recorded_types {
	struct table names;
	struct table by_cpu;
	struct table by_pmu; /* core PMUs, by their perf type */
	bool is_uniform;     /* the recording lists its PMUs, and at most one is a core's */
	int width;	     /* of the longest name */
};

int recorded_types_init(struct recorded_types *types, const struct recording *recording);
void recorded_types_clear(struct recorded_types *types);

/* Takes "NAME=CPULIST", which overrules the recording. */
int recorded_types_override(struct recorded_types *types, const char *text,
			    struct coretally_error *err);

/* The length of the core PMU's name in an event's, such as "cpu_atom/cycles/"; or 0. */
size_t core_pmu_prefix(const char *event);

/* Sets @type to the only core type that the event counts on, or to NULL. */
int recorded_types_of_event(struct recorded_types *types, const char *event,
			    const struct perf_event_attr *attr, const char **type);

/* Takes note that @cpu is of @type, unless its type is known. */
int recorded_types_learn(struct recorded_types *types, int cpu, const char *type);

/* NULL if the recording does not tell. @cpu may be -1, and @event_type NULL. */
const char *recorded_types_of_sample(const struct recorded_types *types, int cpu,
				     const char *event_type);
