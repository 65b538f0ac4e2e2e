// SPDX-License-Identifier: MIT
/*
 * A PMU schedules the CPU's pinned events first, then the running task's pinned ones, then the
 * CPU's flexible ones, and then the task's flexible ones. So if a pinned copy of a group on our own
 * thread does not run, the counters are taken for good; it is not merely waiting to be rotated in.
 * A copy pinned to the CPU would show the same, but could evict another task's pinned event, which
 * stops it for good.
 */
#include "collect/group_probe.h"

#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/perf_event.h"

#define WAIT_NS (50 * NS_PER_MS) /* the kernel rotates groups every 1 to 10 ms */
#define VISIT_NS NS_PER_SEC

enum result {
	RAN,
	DID_NOT_RUN,
	UNKNOWN,
};

/* Enabled from the start, or Arm leaves the leader out when it checks that a group fits. */
static int open_copy(const struct group_probe *probe, size_t index, bool pinned, int leader)
{
	const struct event *event = probe->config->events[index];
	const struct encoding *encoding = event_encoding_on(event, probe->cpu);
	union event_attr attr;

	if (!encoding)
		return -ENOENT;
	attr = encoding->attr;
	attr.perf.disabled = attr.perf.inherit = attr.perf.exclusive = false;
	attr.perf.pinned = pinned;
	if (probe->config->schema->events[index].user_only)
		attr.perf.exclude_kernel = attr.perf.exclude_hv = true;
	return perf_open(event, &attr, probe->remote ? -1 : 0, probe->cpu, leader, 0);
}

bool group_probe_opens_alone(const struct group_probe *probe, size_t event)
{
	autoclose int fd = open_copy(probe, event, false, -1);

	return fd >= 0;
}

/*
 * Returns the leader; -ENOENT if the CPU has none of the events; or another error. They stay open
 * to the end, since x86 sets up the whole PMU for its first event and takes it down after its last.
 */
static int open_copies(struct group_probe *probe, size_t first, size_t last, bool pinned)
{
	int leader = -1;

	for (size_t i = first; i <= last; i++) {
		struct placement *placement = &probe->placements[i];
		int fd;

		if (placement->first != probe->placements[first].first ||
		    placement->placing != PLACED_IN_GROUP)
			continue;
		fd = open_copy(probe, i, pinned && leader < 0, leader);
		if (leader >= 0 && (fd == -EINVAL || fd == -ENOSPC) &&
		    group_probe_opens_alone(probe, i))
			placement->placing = PLACED_ALONE;
		if (fd < 0 && leader < 0 && !perf_lacks_event(fd))
			return fd;
		if (fd < 0)
			continue;
		if (array_add(probe->fds, probe->nr_fds, fd)) {
			close(fd);
			return -ENOMEM;
		}
		leader = leader < 0 ? fd : leader;
	}
	return leader < 0 ? -ENOENT : leader;
}

/* Times from before the last member joined mean nothing, so look only at their increase. */
static enum result watch(const struct group_probe *probe, int leader, uint64_t wait_ns)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + VISIT_NS;
	struct raw_count start, now;
	ssize_t size = read(leader, &start, sizeof(start));

	/* A pinned group that finds no room reads as empty. */
	while (size > 0 && (size = read(leader, &now, sizeof(now))) > 0) {
		if (now.running_ns > start.running_ns)
			return RAN;
		if (now.enabled_ns - start.enabled_ns > wait_ns)
			break;
		if (clock_ns(CLOCK_MONOTONIC) > deadline)
			return UNKNOWN;
		if (probe->remote)
			nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	}
	return size >= 0 && (probe->remote || sched_getcpu() == probe->cpu) ? DID_NOT_RUN : UNKNOWN;
}

static enum result run_copies(struct group_probe *probe, size_t first, size_t last, bool pinned,
			      uint64_t wait_ns)
{
	int leader = open_copies(probe, first, last, pinned);
	enum result result;

	if (leader < 0)
		return leader == -ENOENT ? RAN : UNKNOWN;
	result = watch(probe, leader, wait_ns);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	return result;
}

bool group_probe_runs_at_once(struct group_probe *probe, size_t first, size_t last)
{
	return run_copies(probe, first, last, false, 0) == RAN;
}

/* Once the time for waiting is used up, assume that the group would run. */
static bool misses_its_turn(struct group_probe *probe, size_t first, size_t last)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	bool missed;

	if (!probe->starved && !*probe->wait_budget_ns)
		return false;
	missed = run_copies(probe, first, last, false, probe->starved ? 0 : WAIT_NS) == DID_NOT_RUN;
	*probe->wait_budget_ns -= MIN(*probe->wait_budget_ns, clock_ns(CLOCK_MONOTONIC) - start);
	probe->starved |= missed;
	return missed;
}

bool group_probe_starves(struct group_probe *probe, size_t first, size_t last)
{
	if (probe->remote)
		return misses_its_turn(probe, first, last);
	if (group_probe_runs_at_once(probe, first, last))
		return false;
	/* A task's flexible events rank below the CPU's, but a pinned copy would rank above. */
	if (probe->on_tasks && (probe->starved || *probe->wait_budget_ns))
		return misses_its_turn(probe, first, last);
	return run_copies(probe, first, last, true, 0) == DID_NOT_RUN;
}

bool group_probe_hold(struct group_probe *probe, size_t first, size_t last)
{
	int leader = probe->remote ? -1 : open_copies(probe, first, last, true);

	return leader < 0 || watch(probe, leader, 0) != DID_NOT_RUN;
}

/* It may spin, so it does not inherit a real-time priority; nor does it take the host's signals. */
static int start_thread(pthread_t *thread, int cpu, void *(*run)(void *ctx), void *ctx)
{
	struct cpuset cpus = { 0 };
	pthread_attr_t attr;
	sigset_t all;
	int ret = pthread_attr_init(&attr);

	if (ret)
		return ret;
	cpuset_add(&cpus, cpu);
	sigfillset(&all);
	ret = pthread_attr_setaffinity_np(&attr, sizeof(cpus), (cpu_set_t *)&cpus) ?:
		      pthread_attr_setsigmask_np(&attr, &all)			   ?:
		      pthread_attr_setinheritsched(&attr, PTHREAD_EXPLICIT_SCHED)  ?:
		      pthread_attr_setschedpolicy(&attr, SCHED_OTHER)		   ?:
		      pthread_create(thread, &attr, run, ctx);
	pthread_attr_destroy(&attr);
	return ret;
}

void group_probe_visit(struct group_probe *probe, void *(*run)(void *ctx), void *ctx)
{
	struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_MONOTONIC) + VISIT_NS);
	struct cpuset here = { 0 };
	pthread_t thread;

	probe->remote = false;
	if (start_thread(&thread, probe->cpu, run, ctx)) {
		probe->remote = true;
		run(ctx);
	} else if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline)) {
		/* A real-time task may hog that CPU, so let the thread finish on ours. */
		cpuset_add(&here, MAX(sched_getcpu(), 0));
		pthread_setaffinity_np(thread, sizeof(here), (cpu_set_t *)&here);
		pthread_join(thread, NULL);
	}
}

void group_probe_end(struct group_probe *probe)
{
	while (probe->nr_fds)
		close(probe->fds[--probe->nr_fds]);
	free(take_ptr(probe->fds));
}
