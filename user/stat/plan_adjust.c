// SPDX-License-Identifier: MIT
/* The options that change events in ways that their names do not say. */
#include "stat/plan.h"

static bool is_tracepoint(const struct event *event)
{
	return event->nr_encodings && event->encodings[0].attr.perf.type == PERF_TYPE_TRACEPOINT;
}

int stat_plan_set_filter(struct event *event, const char *filter, struct coretally_error *err)
{
	event->filter = filter;
	if (is_tracepoint(event))
		return 0;
	return error_hint(err, error_input(err, "--filter: %.200s is no tracepoint", event->name),
			  "a filter is for all the events of the -e before it: use another -e");
}

void stat_plan_adjust_events(struct event_list *events, const void *ctx)
{
	const struct stat_plan *plan = ctx;
	const struct stat_flags *flags = plan->flags;

	for (size_t i = 0; i < events->count && i < plan->events.count; i++) {
		struct event *event = &events->events[i];

		event->filter = plan->events.events[i].filter;
		for (size_t j = 0;
		     (flags->all_user || flags->all_kernel) && j < event->nr_encodings; j++) {
			event->encodings[j].attr.perf.exclude_kernel = flags->all_user;
			event->encodings[j].attr.perf.exclude_user = flags->all_kernel;
		}
	}
}
