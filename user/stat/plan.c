// SPDX-License-Identifier: MIT
#include "stat/plan.h"

#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/topdown.h"

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
	 "iTLB-loads,iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static bool cpu_pmu_has(const struct machine *machine, const char *event)
{
	const struct pmu *pmu = machine_find_pmu(machine, "cpu");
	char path[256];

	if (!pmu)
		return false;
	snprintf(path, sizeof(path), "%s/events/%s", pmu->path, event);
	return access(path, F_OK) == 0;
}

static int add_default_events(struct stat_plan *plan, struct coretally_error *err)
{
	bool front = cpu_pmu_has(plan->machine, "stalled-cycles-frontend");
	bool back = cpu_pmu_has(plan->machine, "stalled-cycles-backend");
	char text[256];

	snprintf(text, sizeof(text),
		 "%s,context-switches,cpu-migrations,page-faults,cycles,%s%s"
		 "instructions,branches,branch-misses",
		 stat_targets_cpus(plan->flags) ? "cpu-clock" : "task-clock",
		 front ? "stalled-cycles-frontend," : "", back ? "stalled-cycles-backend," : "");
	return option_join(text, &plan->event_text, err);
}

/* How many events the first @count of the -e options come to. */
static int count_events(const struct stat_flags *flags, struct resolver *resolver, size_t count,
			size_t *nr_events, struct coretally_error *err)
{
	struct event_list events = { 0 };
	autofree char *text = NULL;
	int ret = 0;

	for (size_t i = 0; !ret && i < count; i++)
		ret = option_join(flags->events.items[i], &text, err);
	if (!ret && text)
		ret = resolver_parse(resolver, text, &events, err);
	*nr_events = events.count;
	event_list_clear(&events);
	return ret;
}

static bool is_tracepoint(const struct event *event)
{
	return event->nr_encodings && event->encodings[0].attr.perf.type == PERF_TYPE_TRACEPOINT;
}

static int set_filter(struct event *event, const char *filter, struct coretally_error *err)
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

static int set_filters(struct stat_plan *plan, struct resolver *resolver,
		       struct coretally_error *err)
{
	const struct stat_flags *flags = plan->flags;
	int ret = 0;

	for (size_t i = 0; !ret && i < flags->filters.count; i++) {
		const char *filter = flags->filters.items[i];
		size_t first = 0, end = 0;

		if (!*filter)
			continue;
		ret = count_events(flags, resolver, i, &first, err) ?:
			      count_events(flags, resolver, i + 1, &end, err);
		for (; !ret && first < end; first++)
			ret = set_filter(&plan->events.events[first], filter, err);
	}
	return ret;
}

static int parse_events(struct stat_plan *plan, struct resolver *resolver,
			struct coretally_error *err)
{
	int ret = resolver_parse(resolver, plan->event_text, &plan->events, err);

	ret = ret ?: set_filters(plan, resolver, err);
	return ret ?: topdown_regroup(&plan->events, err);
}

static int resolve_metrics(struct stat_plan *plan, struct resolver *resolver,
			   struct coretally_error *err)
{
	const struct stat_flags *flags = plan->flags;
	int ret;

	if (stat_targets_machine(flags))
		resolver_allow_machine_metrics(resolver);
	ret = metric_set_resolve(&plan->metrics, resolver, flags->common.metrics, &plan->events,
				 err);
	if (ret != -EINVAL || !flags->topdown)
		return ret;
	return error_hint(err, ret,
			  "--topdown needs the group TopdownL%d in this CPU's vendor tables; "
			  "'coretally list --metrics' shows what they have",
			  (int)flags->topdown_level);
}

/* Makes the list that a session will make. @shared gets how many events -G's lone name covers. */
static int resolve(struct stat_plan *plan, struct resolver *resolver, size_t *shared,
		   struct coretally_error *err)
{
	const struct stat_flags *flags = plan->flags;
	int ret = 0;

	*shared = flags->events_for_one_cgroup;
	if (*shared && *shared <= flags->events.count)
		ret = count_events(flags, resolver, *shared, shared, err);
	for (size_t i = 0; !ret && i < flags->events.count; i++)
		ret = option_join(flags->events.items[i], &plan->event_text, err);
	if (!flags->events.count && !flags->common.metrics && !flags->no_events)
		ret = add_default_events(plan, err);
	for (size_t i = 0; !ret && i < flags->detail && i < ARRAY_SIZE(detailed_events); i++)
		ret = option_join(detailed_events[i], &plan->event_text, err);
	if (!ret && plan->event_text)
		ret = parse_events(plan, resolver, err);
	/* Sessions ignore this event, and with none they would count their own defaults. */
	if (!ret && !plan->event_text)
		ret = option_join("duration_time", &plan->event_text, err);
	ret = ret ?: resolve_metrics(plan, resolver, err);
	if (!ret && flags->common.metrics && !plan->events.count)
		ret = resolver_parse(resolver, "duration_time", &plan->events, err);
	stat_plan_adjust_events(&plan->events, plan);
	return ret;
}

static int choose_cpus(struct stat_plan *plan, struct coretally_error *err)
{
	const char *text = plan->flags->common.cpus;
	int ret;

	plan->cpus = plan->machine->online;
	if (!text || !stat_targets_cpus(plan->flags))
		return 0;
	ret = cpuset_parse(text, &plan->cpus, err);
	if (!ret && !cpuset_count(&plan->cpus))
		return error_input(err, "-C needs at least one CPU");
	cpuset_intersect(&plan->cpus, &plan->machine->online);
	return ret;
}

static int check_cputype(const struct stat_plan *plan, struct coretally_error *err)
{
	const struct machine *machine = plan->machine;

	if (!plan->flags->cputype)
		return 0;
	for (size_t i = 0; i < machine->nr_core_pmus; i++)
		if (stat_plan_takes_pmu(plan, &machine->pmus[i]))
			return 0;
	return error_hint(
		err,
		error_input(err, "--cputype: there is no core PMU '%.100s'", plan->flags->cputype),
		"'coretally info' lists them");
}

int stat_plan_make(struct stat_plan *plan, const struct stat_flags *flags,
		   const struct logger *logger, struct coretally_error *err)
{
	struct resolver *resolver = NULL;
	size_t shared = 0;
	int ret;

	*plan = (struct stat_plan){ .flags = flags, .logger = logger };
	ret = machine_open(&plan->machine, NULL, NULL, err);
	if (ret)
		return ret;
	plan->topology = topology_new(plan->machine, flags->cache_level);
	ret = plan->topology ? choose_cpus(plan, err) : error_no_memory(err);
	ret = ret ?: check_cputype(plan, err);
	ret = ret ?: resolver_open(&resolver, plan->machine, flags->common.tables, logger, err);
	ret = ret ?: resolve(plan, resolver, &shared, err);
	resolver_free(resolver);
	ret = ret ?: stat_plan_lines(plan, err);
	return ret ?: stat_plan_cgroups(plan, shared, err);
}

void stat_plan_clear(struct stat_plan *plan)
{
	for (size_t i = 0; i < plan->nr_lines; i++)
		free(plan->lines[i].name);
	free(plan->lines);
	free(plan->event_text);
	string_list_clear(&plan->cgroups);
	metric_set_free(plan->metrics);
	event_list_clear(&plan->events);
	free(plan->topology);
	machine_free(plan->machine);
}
