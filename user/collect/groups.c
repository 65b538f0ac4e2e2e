// SPDX-License-Identifier: MIT
#include "collect/groups.h"

#include <sched.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/group_probe.h"
#include "collect/holders.h"

/* A probe's result is reused for this long, as when a process's threads are opened. */
#define FRESH_NS NS_PER_SEC
/* The total time that the probes within FRESH_NS may wait for rotation. */
#define WAIT_BUDGET_NS (150 * NS_PER_MS)
/* An event has missed its turn after this long, or after a round of the slowest rotation. */
#define PATIENCE_NS NS_PER_SEC
#define TURN_NS (10 * NS_PER_MS)

/* The result of probing a group, stored at the index of its first event. */
enum finding {
	FINE,
	DOUBTFUL,
	STARVED, /* it gets no counters, but may not be split */
	SPLIT,
	SHRUNK,
};

struct site {
	uint64_t tried_ns;
	struct placement *placements;
};

/* Of one event on one core type, since it last had a counter there. */
struct wait {
	uint64_t since_ns, enabled_ns;
	bool ran; /* in this collection */
};

struct groups {
	const struct backend_config *config;
	enum coretally_backend backend;
	struct site *sites; /* each core type's, for tasks; then each CPU's */
	size_t nr_sites, nr_events;
	uint64_t latest_ns, wait_budget_ns;
	uint64_t types_tried; /* a bit for each core type probed within FRESH_NS */
	bool *said;	      /* by event */
	bool said_single, said_holders;
	struct wait *waits; /* by core type, then by event */
};

struct attempt {
	struct groups *groups;
	struct group_probe probe;
	enum finding *findings;
};

static bool make_ipc(const struct event *a, const struct event *b)
{
	return (a->role == ROLE_CYCLES && b->role == ROLE_INSTRUCTIONS) ||
	       (a->role == ROLE_INSTRUCTIONS && b->role == ROLE_CYCLES);
}

static size_t last_member(const struct placement *placements, size_t first, size_t end)
{
	size_t last = first;

	for (size_t i = first; i < end; i++)
		last = placements[i].first == first ? i : last;
	return last;
}

/* Under BPF, ungrouped cycles and instructions are grouped, so that IPC is exact. */
static size_t first_of(const struct groups *groups, const struct placement *placements,
		       size_t index, int cpu)
{
	const struct event *const *events = groups->config->events, *event = events[index];

	if (event->group >= 0)
		return index && events[index - 1]->group == event->group ?
			       placements[index - 1].first :
			       index;
	if (groups->backend != CORETALLY_BACKEND_BPF || !event_encoding_on(event, cpu))
		return index;
	for (size_t i = 0; i < index; i++)
		if (events[i]->group < 0 && make_ipc(events[i], event) &&
		    event_encoding_on(events[i], cpu) && placements[i].first == i &&
		    last_member(placements, i, index) == i)
			return i;
	return index;
}

static bool needs_counters(const struct group_probe *probe, size_t first, size_t last)
{
	for (size_t i = first; i <= last; i++) {
		const struct encoding *encoding =
			event_encoding_on(probe->config->events[i], probe->cpu);

		if (probe->placements[i].first == first && encoding && encoding->pmu->is_core)
			return true;
	}
	return false;
}

/* Only the perf backend obeys :D. */
static bool is_pinned(const struct attempt *attempt, size_t index)
{
	const struct encoding *encoding =
		event_encoding_on(attempt->groups->config->events[index], attempt->probe.cpu);

	return attempt->groups->backend == CORETALLY_BACKEND_PERF && encoding &&
	       encoding->attr.perf.pinned;
}

/* Keeps each event that fits beside those before it. Returns false if that is none. */
static bool shrink(struct group_probe *probe, size_t first, size_t last)
{
	struct placement *placements = probe->placements;
	bool kept = false;

	for (size_t i = first; i <= last; i++) {
		if (placements[i].placing != PLACED_IN_GROUP || !group_probe_opens_alone(probe, i))
			continue;
		if (group_probe_starves(probe, first, i))
			placements[i].placing = PLACED_NOWHERE;
		else
			kept = true;
	}
	for (size_t i = first; !kept && i <= last; i++)
		placements[i].placing = PLACED_ALONE;
	return kept;
}

static enum finding settle(struct group_probe *probe, size_t first, size_t last)
{
	const struct event *event = probe->config->events[first];

	if (!group_probe_starves(probe, first, last))
		return FINE;
	if (first == last || (event->group >= 0 && !event->weak_group))
		return STARVED;
	if (probe->config->has_default_events)
		return shrink(probe, first, last) ? SHRUNK : SPLIT;
	for (size_t i = first + 1; i <= last; i++)
		if (probe->placements[i].first == first && group_probe_opens_alone(probe, i))
			probe->placements[i].placing = PLACED_ALONE;
	return SPLIT;
}

static void *settle_doubts(void *ctx)
{
	struct attempt *attempt = ctx;
	struct group_probe *probe = &attempt->probe;
	size_t nr_events = attempt->groups->nr_events;

	for (size_t i = 0; i < nr_events; i++) {
		size_t last = last_member(probe->placements, i, nr_events);

		if (attempt->findings[i] == DOUBTFUL && is_pinned(attempt, i))
			attempt->findings[i] = group_probe_hold(probe, i, last) ? FINE : STARVED;
	}
	for (size_t i = 0; i < nr_events; i++)
		if (attempt->findings[i] == DOUBTFUL)
			attempt->findings[i] =
				settle(probe, i, last_member(probe->placements, i, nr_events));
	return NULL;
}

/* The usual case, which needs no thread and no wait. Returns whether any group is in doubt. */
static bool try_remotely(struct attempt *attempt, bool singles_too)
{
	struct group_probe *probe = &attempt->probe;
	size_t nr_events = attempt->groups->nr_events;
	bool pins = false, doubts = false;

	for (size_t i = 0; i < nr_events; i++)
		pins |= is_pinned(attempt, i);
	for (size_t i = 0; i < nr_events; i++) {
		size_t last = last_member(probe->placements, i, nr_events);

		if (probe->placements[i].first != i || !needs_counters(probe, i, last))
			continue;
		if (pins ||
		    ((last > i || singles_too) && !group_probe_runs_at_once(probe, i, last))) {
			attempt->findings[i] = DOUBTFUL;
			doubts = true;
		}
	}
	return doubts;
}

static void name_holders(struct groups *groups)
{
	if (!groups->said_holders)
		log_say(groups->config->logger, CORETALLY_LOG_WARN, "%s", holders_find().text);
	groups->said_holders = true;
}

static void tell(struct groups *groups, const struct group_probe *probe, size_t first,
		 enum finding finding)
{
	const struct event *const *events = groups->config->events;
	const struct logger *logger = groups->config->logger;
	size_t last = last_member(probe->placements, first, groups->nr_events);
	bool *said = last > first ? &groups->said[first] : &groups->said_single;

	if (*said)
		return;
	*said = true;
	if (last == first)
		log_say(logger, CORETALLY_LOG_WARN, "%s gets no counter on CPU %d",
			events[first]->name, probe->cpu);
	else if (finding != SHRUNK)
		log_say(logger, CORETALLY_LOG_WARN,
			"the group {%s,...} needs more counters than are free on CPU %d, so %s",
			events[first]->name, probe->cpu,
			finding == SPLIT ?
				"its events are counted singly" :
				"it is not counted; split it, or make it weak with {...}:W");
	for (size_t i = first; i <= last; i++)
		if (probe->placements[i].placing == PLACED_NOWHERE)
			log_say(logger, CORETALLY_LOG_WARN,
				"no counter is free on CPU %d for the default event %s, so it is left out",
				probe->cpu, events[i]->name);
	name_holders(groups);
}

/* Ungrouped events are many and seldom starve, so they are probed on one CPU of each type. */
static bool is_first_of_type(struct groups *groups, int cpu)
{
	int type = machine_type_of(groups->config->machine, cpu);
	uint64_t bit = type < 0 ? 0 : UINT64_C(1) << type, before = groups->types_tried;

	groups->types_tried |= bit;
	return groups->types_tried != before;
}

static const struct placement *try_site(struct groups *groups, struct site *site, int cpu,
					bool on_tasks)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	autofree enum finding *findings = NULL;
	struct attempt attempt;

	if (site->tried_ns && now - site->tried_ns < FRESH_NS)
		return site->placements;
	if (!site->placements)
		site->placements = calloc(groups->nr_events + 1, sizeof(*site->placements));
	findings = calloc(groups->nr_events + 1, sizeof(*findings));
	if (!site->placements || !findings)
		return NULL;
	if (!groups->latest_ns || now - groups->latest_ns >= FRESH_NS) {
		groups->wait_budget_ns = WAIT_BUDGET_NS;
		groups->types_tried = 0;
	}
	for (size_t i = 0; i < groups->nr_events; i++)
		site->placements[i] =
			(struct placement){ first_of(groups, site->placements, i, cpu),
					    PLACED_IN_GROUP };
	attempt = (struct attempt){ .groups = groups,
				    .probe = { .config = groups->config,
					       .placements = site->placements,
					       .cpu = cpu,
					       .on_tasks = on_tasks,
					       .remote = true,
					       .wait_budget_ns = &groups->wait_budget_ns },
				    .findings = findings };
	if (try_remotely(&attempt, is_first_of_type(groups, cpu) || on_tasks))
		group_probe_visit(&attempt.probe, settle_doubts, &attempt);
	group_probe_end(&attempt.probe);
	for (size_t i = 0; i < groups->nr_events; i++)
		if (findings[i] != FINE)
			tell(groups, &attempt.probe, i, findings[i]);
	site->tried_ns = groups->latest_ns = clock_ns(CLOCK_MONOTONIC);
	return site->placements;
}

const struct placement *groups_on_cpu(struct groups *groups, int cpu)
{
	return try_site(groups, &groups->sites[groups->config->machine->nr_types + cpu], cpu,
			false);
}

/* An online CPU of the type, or -1. Prefers one that we may run on, to disturb nobody. */
static int cpu_for_type(const struct backend_config *config, size_t type)
{
	struct cpuset usable = config->machine->types[type].cpus, ours = { 0 };

	cpuset_intersect(&usable, config->cpus);
	cpuset_intersect(&usable, &config->machine->online);
	if (cpuset_has(&usable, sched_getcpu()))
		return sched_getcpu();
	sched_getaffinity(0, sizeof(ours), (cpu_set_t *)&ours);
	cpuset_intersect(&ours, &usable);
	return cpuset_next(cpuset_count(&ours) ? &ours : &usable, -1);
}

const struct placement *groups_on_tasks(struct groups *groups, size_t core_type)
{
	return try_site(groups, &groups->sites[core_type], cpu_for_type(groups->config, core_type),
			true);
}

void groups_note_times(struct groups *groups, const struct credit *total)
{
	struct wait *waits = &groups->waits[total->core_type * groups->nr_events];

	for (size_t i = 0; total->counts && i < groups->nr_events; i++) {
		waits[i].enabled_ns += total->counts[i].enabled_ns;
		waits[i].ran |= total->counts[i].running_ns > 0;
	}
}

/*
 * Both enabled time and wall time must pass the limit: the first adds up over many CPUs, and the
 * second passes while a task sleeps.
 */
void groups_tell_of_waits(struct groups *groups)
{
	const struct schema *schema = groups->config->schema;
	uint64_t patience_ns = MAX(PATIENCE_NS, groups->nr_events * TURN_NS);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; !groups->said_holders && i < schema->nr_types * groups->nr_events; i++) {
		struct wait *wait = &groups->waits[i];

		if (wait->ran || !wait->enabled_ns || !schema->supported[i]) {
			*wait = (struct wait){ .since_ns = now };
		} else if (MIN(wait->enabled_ns, now - wait->since_ns) > patience_ns) {
			log_say(groups->config->logger, CORETALLY_LOG_WARN,
				"%s has had no counter on %s for %.1f s; start again to fit the events to the free counters",
				groups->config->events[i % groups->nr_events]->name,
				groups->config->machine->types[i / groups->nr_events].name,
				(double)(now - wait->since_ns) / NS_PER_SEC);
			name_holders(groups);
		}
	}
}

struct groups *groups_new(const struct backend_config *config, enum coretally_backend backend)
{
	size_t nr_waits = config->schema->nr_types * config->schema->nr_events;
	struct groups *groups = malloc(sizeof(*groups));

	if (!groups)
		return NULL;
	*groups = (struct groups){
		.config = config,
		.backend = backend,
		.nr_sites = config->machine->nr_types + cpuset_last(&config->machine->possible) + 1,
		.nr_events = config->schema->nr_events,
	};
	groups->sites = calloc(groups->nr_sites, sizeof(*groups->sites));
	groups->said = calloc(groups->nr_events + 1, sizeof(*groups->said));
	groups->waits = calloc(nr_waits + 1, sizeof(*groups->waits));
	if (!groups->sites || !groups->said || !groups->waits) {
		groups_free(groups);
		return NULL;
	}
	for (size_t i = 0; i < nr_waits; i++)
		groups->waits[i].since_ns = clock_ns(CLOCK_MONOTONIC);
	return groups;
}

void groups_free(struct groups *groups)
{
	if (!groups)
		return;
	for (size_t i = 0; groups->sites && i < groups->nr_sites; i++)
		free(groups->sites[i].placements);
	free(groups->sites);
	free(groups->said);
	free(groups->waits);
	free(groups);
}
