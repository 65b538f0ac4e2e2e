/* SPDX-License-Identifier: MIT */
/* Resolved events: what a name means on each PMU. */
#pragma once

#include <linux/perf_event.h>

#include "machine/machine.h"

/* perf_event_attr as of Linux 6.3, whatever the age of our headers. */
union event_attr {
	struct perf_event_attr perf;
	struct {
		char before_config3[128];
		uint64_t config3;
	};
};

struct encoding {
	const struct pmu *pmu; /* never NULL; open the event on its cpus */
	union event_attr attr; /* type, size, configs and modifiers */
	const char *source;    /* static: generic, raw, sysfs, table, libpfm4 or tracepoint */
	char *origin;	       /* the file that defines it, or NULL */
};

enum event_scope {
	EVENT_OF_TASKS,	 /* it happens on a CPU, to the task that runs there */
	EVENT_OF_DEVICE, /* a device or package counts it, and no task owns it */
	EVENT_OF_TOOL,	 /* duration_time, user_time or system_time: it has no encoding */
};

/* Events that built-in metrics need, under whichever name they were typed. */
enum event_role {
	ROLE_NONE,
	ROLE_CYCLES,
	ROLE_INSTRUCTIONS,
	ROLE_CACHE_REFERENCES,
	ROLE_CACHE_MISSES,
	ROLE_BRANCHES,
	ROLE_BRANCH_MISSES,
};

struct event {
	char *name; /* as typed, less the space around it; or its name= term */
	char *unit; /* "" for a plain number */
	double scale;
	enum event_scope scope;
	enum event_role role;
	/*
	 * Events of one {group} are neighbours and share this number; -1 outside any. On each CPU
	 * the first of them that has an encoding there leads.
	 */
	int group;
	size_t typed_at; /* its place in the list as typed; an added leader has its member's */
	bool weak_group; /* open them singly if the group does not fit */
	bool is_operand; /* nobody typed it: a metric needs it */
	bool is_snapshot;
	bool per_package;
	bool names_sides;	    /* it has :G or :H, so no fallback may leave guests out */
	bool percore;		    /* stat reports the sum of a core's threads */
	const char *filter;	    /* a tracepoint's ftrace filter, or NULL; not owned */
	struct encoding *encodings; /* at most one a PMU; task events have at most one a CPU */
	size_t nr_encodings;
};

struct event_list {
	struct event *events;
	size_t count;
	int nr_groups;
};

void event_list_clear(struct event_list *list);

/* NULL if the event does not open on @cpu. */
const struct encoding *event_encoding_on(const struct event *event, int cpu);

/* NULL if it has no encoding for @pmu. */
struct perf_event_attr *event_attr_on(const struct event *event, const struct pmu *pmu);

void event_clear(struct event *event);

/* Drops the events from @count on, and the groups that only they were in. */
void event_list_truncate(struct event_list *list, size_t count);

/* The role of a bare event name, generic or a vendor's. */
enum event_role event_role_of(const char *name);

/* Whether @event counts what the generic event @name does. Either clock passes for the other. */
bool event_is_generic(const struct event *event, const char *name);
