// SPDX-License-Identifier: MIT
/* Opens a set with as few descriptors as will tell its places apart. */
#include <limits.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "collect/groups.h"
#include "collect/perf/set.h"
#include "collect/perf_event.h"

#define ANY_CPU (-1)
#define NO_ROOM INT_MIN /* no errno */

struct opening {
	struct set *set;
	const struct set_config *config;
	const struct subject *subject;
	struct coretally_error *err;
	struct cpuset cpus;		    /* of the place being opened, which is the set's last */
	const struct placement *placements; /* in that place; NULL if its groups were not tried */
};

static int open_counter(const struct opening *at, const struct event *event, union event_attr attr,
			int cpu, int leader)
{
	const struct subject *subject = at->subject;

	attr.perf.disabled = leader < 0;
	attr.perf.enable_on_exec = leader < 0 && subject->from_exec;
	attr.perf.inherit = subject->threads || subject->descendants;
	attr.perf.inherit_thread = subject->threads && !subject->descendants;
	if (leader >= 0)
		attr.perf.pinned = attr.perf.exclusive = false;
	if (subject->cgroup_fd >= 0)
		return perf_open(event, &attr, subject->cgroup_fd, cpu, leader,
				 PERF_FLAG_PID_CGROUP);
	return perf_open(event, &attr, subject->tid, cpu, leader, 0);
}

static int keep_counter(struct opening *at, int fd, size_t column, bool leads)
{
	struct set *set = at->set;
	struct counter *counter = array_push(set->counters, set->nr_counters);

	if (!counter) {
		close(fd);
		return error_no_memory(at->err);
	}
	*counter = (struct counter){
		.fd = fd, .leads = leads, .place = set->nr_places - 1, .column = column
	};
	set->places[counter->place].columns[column].nr_counters++;
	return 0;
}

static void drop_counters(struct set *set, size_t keep)
{
	while (set->nr_counters > keep) {
		const struct counter *counter = &set->counters[--set->nr_counters];

		set->places[counter->place].columns[counter->column].nr_counters--;
		close(counter->fd);
	}
}

static const struct event *event_at(const struct opening *at, size_t index)
{
	return at->config->backend->events[index];
}

static int open_event(const struct opening *at, size_t index, const struct encoding *encoding,
		      int cpu, int leader)
{
	union event_attr attr = encoding->attr;

	if (at->config->backend->schema->events[index].user_only)
		attr.perf.exclude_kernel = attr.perf.exclude_hv = true;
	return open_counter(at, event_at(at, index), attr, cpu, leader);
}

static int explain(const struct opening *at, int code, const char *name, int cpu)
{
	pid_t tid = at->subject->tid;

	if (code == -ESRCH)
		return error_set(at->err, code, "task %d has exited", tid);
	/* Counting our own thread worked when the session opened, so the fault is with this one. */
	if ((code == -EACCES || code == -EPERM) && tid > 0)
		return error_hint(at->err,
				  error_set(at->err, code, "not allowed to count task %d", tid),
				  "it is another user's, or has privileges; run as root");
	return perf_open_error(at->err, code, name, cpu);
}

static int refuse_group(const struct opening *at, size_t first, size_t misfit)
{
	return error_hint(at->err,
			  error_input(at->err, "the group of %s has no room for %s",
				      event_at(at, first)->name, event_at(at, misfit)->name),
			  "split the group, or make it weak with {...}:W");
}

static enum placing placing_of(const struct opening *at, size_t index)
{
	return at->placements ? at->placements[index].placing : PLACED_IN_GROUP;
}

/* NULL if the event is not to be opened on @cpu. */
static const struct encoding *encoding_for(const struct opening *at, size_t index, int cpu)
{
	if (placing_of(at, index) == PLACED_NOWHERE)
		return NULL;
	return event_encoding_on(event_at(at, index),
				 cpu == ANY_CPU ? cpuset_next(&at->cpus, -1) : cpu);
}

/* Returns a descriptor; NO_ROOM if the event opens only outside its group; or its own error. */
static int open_member(const struct opening *at, size_t index, const struct encoding *encoding,
		       int cpu, int leader)
{
	autoclose int alone = -1;
	int fd;

	/* Arm would let it in, since it does not count a leader that is disabled. */
	if (placing_of(at, index) == PLACED_ALONE && !event_at(at, index)->weak_group)
		return NO_ROOM;
	fd = open_event(at, index, encoding, cpu, leader);
	if (fd >= 0 || leader < 0)
		return fd;
	alone = open_event(at, index, encoding, cpu, -1);
	return alone >= 0 ? NO_ROOM : alone;
}

/*
 * Opens events @first up to @end on @cpu, as one group unless @singly. Returns the number of them
 * that the PMU turned out to lack, or an error.
 */
static int open_group(struct opening *at, size_t first, size_t end, int cpu, bool singly)
{
	size_t before = at->set->nr_counters;
	int leader = -1, lacking = 0;

	for (size_t i = first; i < end; i++) {
		const struct encoding *encoding = encoding_for(at, i, cpu);
		bool grouped = !singly && placing_of(at, i) == PLACED_IN_GROUP;
		int joins = grouped ? leader : -1, fd;

		if (!encoding)
			continue;
		fd = open_member(at, i, encoding, cpu, joins);
		if (fd == NO_ROOM && !event_at(at, i)->weak_group)
			return refuse_group(at, first, i);
		if (fd == NO_ROOM) {
			drop_counters(at->set, before);
			return open_group(at, first, end, cpu, true);
		}
		if (fd < 0 && !perf_lacks_event(fd))
			return explain(at, fd, event_at(at, i)->name, cpu);
		if (fd < 0)
			lacking++;
		else if (keep_counter(at, fd, i, joins < 0))
			return -ENOMEM;
		else if (leader < 0 && grouped)
			leader = fd;
	}
	return lacking;
}

static bool place_is(const struct opening *at, const struct cpuset *cpus)
{
	return at->set->on_task && !at->subject->by_cpu &&
	       !memcmp(cpus, &at->cpus, sizeof(at->cpus));
}

/* Whether a group that is bound to no CPU would still run in this place and nowhere else. */
static bool stays_in_place(const struct opening *at, size_t first, size_t end)
{
	const struct machine *machine = at->config->backend->machine;
	struct cpuset reach = machine->present;

	if (machine->nr_types == 1)
		return machine->nr_core_pmus < 2 && place_is(at, &reach);
	for (size_t i = first; i < end; i++) {
		const struct encoding *encoding =
			event_encoding_on(event_at(at, i), cpuset_next(&at->cpus, -1));

		if (encoding && encoding->pmu->is_core)
			cpuset_intersect(&reach, &encoding->pmu->cpus);
		else if (encoding && event_at(at, i)->weak_group)
			return false; /* it may end up alone */
	}
	return place_is(at, &reach);
}

static int open_group_in_place(struct opening *at, size_t first, size_t end)
{
	size_t before = at->set->nr_counters;
	int ret;

	if (stays_in_place(at, first, end)) {
		ret = open_group(at, first, end, ANY_CPU, false);
		if (ret <= 0 || at->config->backend->machine->nr_core_pmus < 2)
			return ret < 0 ? ret : 0;
		/* Before Linux 6.6, only a CPU can choose among Arm's PMUs for a generic event. */
		drop_counters(at->set, before);
	}
	cpuset_for_each(cpu, &at->cpus) {
		ret = open_group(at, first, end, cpu, false);
		if (ret < 0)
			return ret;
	}
	return 0;
}

static int open_clock(struct opening *at, int cpu)
{
	union event_attr attr = perf_dummy;
	int fd;

	if (at->config->count_switches)
		attr.perf.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	else
		attr.perf.exclude_kernel = attr.perf.exclude_hv = true;
	fd = open_counter(at, NULL, attr, cpu, -1);
	if (fd < 0)
		return explain(at, fd, "a perf event", cpu);
	return keep_counter(at, fd, at->set->nr_events, true);
}

static size_t group_end(const struct opening *at, size_t first)
{
	int group = event_at(at, first)->group;
	size_t end = first + 1;

	while (group >= 0 && end < at->set->nr_events && event_at(at, end)->group == group)
		end++;
	return end;
}

static int try_groups(struct opening *at, int type, int cpu)
{
	struct groups *groups = at->config->groups;

	at->placements = NULL;
	if (!groups || type < 0)
		return 0;
	at->placements = at->set->on_task ? groups_on_tasks(groups, (size_t)type) :
					    groups_on_cpu(groups, cpu);
	return at->placements ? 0 : error_no_memory(at->err);
}

static int open_place(struct opening *at, int type, int cpu)
{
	struct set *set = at->set;
	bool everywhere = place_is(at, &at->config->backend->machine->present);
	struct place *place = array_push(set->places, set->nr_places);
	int ret;

	if (place)
		*place = (struct place){ type, cpu,
					 calloc(set->nr_events + 1, sizeof(*place->columns)) };
	if (!place || !place->columns)
		return error_no_memory(at->err);
	ret = try_groups(at, type, cpu);
	for (size_t i = 0; !ret && i < set->nr_events; i = group_end(at, i))
		ret = open_group_in_place(at, i, group_end(at, i));
	for (size_t i = 0; i < set->nr_events; i++)
		place->columns[i].has_own_times =
			!set->on_task || (everywhere && place->columns[i].nr_counters == 1);
	if (!ret && everywhere)
		return open_clock(at, ANY_CPU);
	cpuset_for_each(member, &at->cpus)
		if (!ret)
			ret = open_clock(at, member);
	return ret;
}

/* A task's events outlive hotplug, so they open on offline CPUs too. */
static int open_places(struct opening *at)
{
	const struct machine *machine = at->config->backend->machine;
	struct cpuset left = *at->subject->cpus;
	int ret = 0;

	cpuset_intersect(&left, &machine->present);
	for (size_t type = 0; !ret && !at->subject->by_cpu && type < machine->nr_types; type++) {
		at->cpus = left;
		if (machine->nr_types > 1)
			cpuset_intersect(&at->cpus, &machine->types[type].cpus);
		cpuset_subtract(&left, &at->cpus);
		if (cpuset_count(&at->cpus))
			ret = open_place(at, (int)type, -1);
	}
	cpuset_for_each(cpu, &left) {
		at->cpus = (struct cpuset){ 0 };
		cpuset_add(&at->cpus, cpu);
		if (!ret)
			ret = open_place(at, machine_type_of(machine, cpu), cpu);
	}
	return ret;
}

int set_open(struct set *set, const struct set_config *config, const struct subject *subject,
	     struct coretally_error *err)
{
	struct opening at = { .set = set, .config = config, .subject = subject, .err = err };
	int ret;

	*set = (struct set){ .nr_events = config->backend->schema->nr_events,
			     .on_task = subject->tid >= 0 };
	ret = open_places(&at);
	if (ret)
		set_close(set);
	return ret;
}

void set_close(struct set *set)
{
	drop_counters(set, 0);
	for (size_t i = 0; i < set->nr_places; i++)
		free(set->places[i].columns);
	free(set->places);
	free(set->counters);
	*set = (struct set){ 0 };
}
