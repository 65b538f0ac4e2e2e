// SPDX-License-Identifier: MIT
#include "events/event.h"

#include <stdlib.h>
#include <strings.h>

#include "base/array.h"

void event_clear(struct event *event)
{
	for (size_t i = 0; i < event->nr_encodings; i++)
		free(event->encodings[i].origin);
	free(event->encodings);
	free(event->name);
	free(event->unit);
	*event = (struct event){};
}

void event_list_truncate(struct event_list *list, size_t count)
{
	while (list->count > count)
		event_clear(&list->events[--list->count]);
	list->nr_groups = 0;
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].group >= list->nr_groups)
			list->nr_groups = list->events[i].group + 1;
}

void event_list_clear(struct event_list *list)
{
	event_list_truncate(list, 0);
	free(list->events);
	list->events = NULL;
}

const struct encoding *event_encoding_on(const struct event *event, int cpu)
{
	for (size_t i = 0; i < event->nr_encodings; i++)
		if (cpuset_has(&event->encodings[i].pmu->cpus, cpu))
			return &event->encodings[i];
	return NULL;
}

struct perf_event_attr *event_attr_on(const struct event *event, const struct pmu *pmu)
{
	for (size_t i = 0; i < event->nr_encodings; i++)
		if (event->encodings[i].pmu == pmu)
			return &event->encodings[i].attr.perf;
	return NULL;
}

enum event_role event_role_of(const char *name)
{
	static const char *const names[][8] = {
		[ROLE_CYCLES] = { "cycles", "cpu-cycles", "cpu_cycles", "cpu_clk_unhalted.thread",
				  "cpu_clk_unhalted.thread_p", "cpu_clk_unhalted.core",
				  "cpu_clk_unhalted.core_p", "ls_not_halted_cyc" },
		[ROLE_INSTRUCTIONS] = { "instructions", "inst_retired", "inst_retired.any",
					"inst_retired.any_p", "ex_ret_instr" },
		[ROLE_CACHE_REFERENCES] = { "cache-references", "longest_lat_cache.reference" },
		[ROLE_CACHE_MISSES] = { "cache-misses", "longest_lat_cache.miss" },
		[ROLE_BRANCHES] = { "branches", "branch-instructions",
				    "br_inst_retired.all_branches", "br_retired", "ex_ret_brn" },
		[ROLE_BRANCH_MISSES] = { "branch-misses", "br_misp_retired.all_branches",
					 "br_mis_pred_retired", "ex_ret_brn_misp" },
	};

	for (size_t role = 0; role < ARRAY_SIZE(names); role++)
		for (size_t i = 0; i < ARRAY_SIZE(names[0]) && names[role][i]; i++)
			if (!strcasecmp(name, names[role][i]))
				return (enum event_role)role;
	return ROLE_NONE;
}
