// SPDX-License-Identifier: MIT
/* Which lines an event gets, and what they are called. */
#include <fnmatch.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "stat/plan.h"
#include "events/syntax.h"

static enum line_kind kind_of(const struct event *event)
{
	if (event->scope != EVENT_OF_TOOL)
		return event->scope == EVENT_OF_TASKS ? LINE_TASKS : LINE_DEVICE;
	if (strcasestr(event->name, "user_time"))
		return LINE_USER_TIME;
	return strcasestr(event->name, "system_time") ? LINE_SYSTEM_TIME : LINE_DURATION;
}

static bool was_named_by_term(const struct stat_plan *plan, const char *name)
{
	for (const char *at = plan->event_text; (at = strstr(at, "name="));) {
		at += strlen("name=");
		at += strspn(at, "'\"");
		if (strncmp(at, name, strlen(name)) == 0 && strchr(",/'\"", at[strlen(name)]))
			return true;
	}
	return false;
}

/* As in cpu_core/cycles/ or a pattern for that PMU, and not as in cycles/period=9/. */
static bool begins_with_pmu(const char *name, const struct pmu *pmu)
{
	char head[128];

	snprintf(head, sizeof(head), "%.*s*", (int)strcspn(name, "/ "), name);
	return fnmatch(head, pmu->name, FNM_CASEFOLD) == 0;
}

/* @typed is the event's name, perhaps with a modifier that we added. */
static char *name_line(const struct stat_plan *plan, const struct event *event, const char *typed,
		       const struct pmu *pmu)
{
	const char *terms = strchr(typed, '/');

	if (!pmu || (pmu->is_core && plan->flags->hybrid_merge) ||
	    was_named_by_term(plan, event->name))
		return strdup(typed);
	if (terms && (!pmu->is_core || begins_with_pmu(typed, pmu)))
		return text_format("%s%s", pmu->name, terms);
	if (terms)
		return text_format("%s/%.*s%s%s", pmu->name, (int)(terms - typed), typed,
				   terms[1] == '/' ? "" : ",", terms + 1);
	if (pmu->is_core)
		return text_format("%s/%s/", pmu->name, typed);
	return text_format("%s [%s]", typed, pmu->name);
}

static int add_line(struct stat_plan *plan, const struct event *event, const struct pmu *pmu)
{
	struct stat_line *line = array_push(plan->lines, plan->nr_lines);

	if (!line)
		return -ENOMEM;
	*line = (struct stat_line){
		.name = name_line(plan, event, event->name, pmu),
		.kind = kind_of(event),
		.event = event,
		.pmu = pmu,
		.cgroup = NO_CGROUP,
	};
	line->supported = line->kind == LINE_DURATION;
	for (const struct event *before = plan->events.events; before < event; before++)
		line->column += before->scope == EVENT_OF_TASKS;
	return line->name ? 0 : -ENOMEM;
}

static bool has_line_per_core_pmu(const struct stat_plan *plan, const struct event *event)
{
	return plan->machine->nr_core_pmus > 1 && event->nr_encodings &&
	       event->encodings[0].pmu->is_core &&
	       (!plan->flags->hybrid_merge || plan->flags->cputype || event->nr_encodings == 1);
}

bool stat_plan_takes_pmu(const struct stat_plan *plan, const struct pmu *pmu)
{
	return !plan->flags->cputype || text_ends_with_words(pmu->name, plan->flags->cputype);
}

static bool is_wanted_on(const struct stat_plan *plan, const struct event *event,
			 const struct pmu *pmu)
{
	bool opens = false;

	for (size_t i = 0; i < event->nr_encodings; i++)
		opens |= event->encodings[i].pmu == pmu;
	if (!opens || event->nr_encodings == 1)
		return opens;
	return stat_plan_takes_pmu(plan, pmu) &&
	       (plan->flags->cputype || !plan->flags->common.cpus ||
		cpuset_count_shared(&plan->cpus, &pmu->cpus));
}

static int add_other_lines(struct stat_plan *plan, const struct event *event)
{
	int ret = 0;

	if (event->scope != EVENT_OF_DEVICE || plan->flags->split != SPLIT_CPU ||
	    event->nr_encodings == 1)
		return add_line(plan, event, NULL);
	for (size_t i = 0; !ret && i < event->nr_encodings; i++)
		ret = add_line(plan, event, event->encodings[i].pmu);
	return ret;
}

/* The core PMU whose name comes next after that of @last, which may be NULL. */
static const struct pmu *next_core_pmu(const struct machine *machine, const struct pmu *last)
{
	const struct pmu *next = NULL;

	for (const struct pmu *pmu = machine->pmus; pmu < machine->pmus + machine->nr_core_pmus;
	     pmu++)
		if ((!last || strcmp(pmu->name, last->name) > 0) &&
		    (!next || strcmp(pmu->name, next->name) < 0))
			next = pmu;
	return next;
}

/* perf lists the PMUs by name, and keeps the members of a group together on each. */
static int add_group(struct stat_plan *plan, const struct event *first, const struct event *end)
{
	const struct pmu *pmu = next_core_pmu(plan->machine, NULL);
	bool first_pass = true;
	int ret = 0;

	do {
		for (const struct event *event = first; !ret && event < end; event++) {
			if (!has_line_per_core_pmu(plan, event))
				ret = first_pass ? add_other_lines(plan, event) : 0;
			else if (is_wanted_on(plan, event, pmu))
				ret = add_line(plan, event, pmu);
		}
		first_pass = false;
	} while (!ret && (pmu = next_core_pmu(plan->machine, pmu)));
	return ret;
}

int stat_plan_lines(struct stat_plan *plan, struct coretally_error *err)
{
	const struct event *events = plan->events.events;

	for (size_t first = 0, end = 1; first < plan->events.count; end++) {
		plan->nr_task_events += events[end - 1].scope == EVENT_OF_TASKS;
		if (end < plan->events.count && events[first].group >= 0 &&
		    events[end].group == events[first].group)
			continue;
		if (add_group(plan, &events[first], &events[end]))
			return error_no_memory(err);
		first = end;
	}
	return 0;
}

bool stat_line_sums_cores(const struct stat_plan *plan, const struct stat_line *line)
{
	return line->kind == LINE_TASKS && line->event->percore && plan->flags->split == SPLIT_CPU;
}

bool stat_line_covers_type(const struct stat_plan *plan, const struct stat_line *line, size_t type)
{
	return line->kind == LINE_TASKS &&
	       (!line->pmu || line->pmu == plan->machine->types[type].pmu);
}

bool stat_line_covers_cpu(const struct stat_line *line, int cpu)
{
	const struct encoding *encoding = event_encoding_on(line->event, cpu);

	return line->kind == LINE_TASKS && encoding && (!line->pmu || line->pmu == encoding->pmu);
}

int stat_line_mark_user_only(const struct stat_plan *plan, struct stat_line *line)
{
	const struct event *event = line->event;
	const char *colon = strrchr(event->name, ':');
	/* A tracepoint's name and libpfm4's have colons of their own. */
	bool has_modifiers =
		strchr(event->name, '/') || (colon && !colon[1 + modifiers_span(colon + 1)]);
	autofree char *typed = NULL;
	char *name;

	if (line->renamed)
		return 0;
	typed = text_format("%s%su", event->name, has_modifiers ? "" : ":");
	name = typed ? name_line(plan, event, typed, line->pmu) : NULL;
	if (!name)
		return -ENOMEM;
	free(line->name);
	line->name = name;
	line->renamed = true;
	return 0;
}
