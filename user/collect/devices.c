// SPDX-License-Identifier: MIT
#include "collect/devices.h"

#include <string.h>
#include <sys/ioctl.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "collect/perf_event.h"

#define DUE_NS (5 * NS_PER_SEC)

struct device_counter {
	const struct event *event;
	const struct encoding *encoding;
	size_t repeat; /* how many earlier events have its name */
	int cpu;
	int fd; /* or -1 */
	bool supported;
	struct raw_count last, moved;
};

static uint64_t package_of(int cpu)
{
	uint64_t package = 0, die = 0;

	file_read_u64(&package, "/sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
	file_read_u64(&die, "/sys/devices/system/cpu/cpu%d/topology/die_id", cpu);
	return package << 32 | die;
}

static bool package_is_covered(const struct devices *devices, const struct device_counter *next)
{
	for (size_t i = 0; i < devices->count; i++) {
		const struct device_counter *counter = &devices->counters[i];

		if (counter->encoding == next->encoding &&
		    package_of(counter->cpu) == package_of(next->cpu))
			return true;
	}
	return false;
}

static int leader_of(const struct devices *devices, const struct device_counter *member)
{
	for (size_t i = 0; member->event->group >= 0 && i < devices->count; i++) {
		const struct device_counter *counter = &devices->counters[i];

		if (counter->event->group == member->event->group &&
		    counter->encoding->pmu == member->encoding->pmu &&
		    counter->cpu == member->cpu && counter->fd >= 0)
			return counter->fd;
	}
	return -1;
}

/* Returns 0 or a negative errno. */
static int open_counter(const struct devices *devices, struct device_counter *counter)
{
	union event_attr attr = counter->encoding->attr;
	int fd;

	attr.perf.disabled = true;
	fd = perf_open(counter->event, &attr, -1, counter->cpu, leader_of(devices, counter), 0);
	if (fd == -EINVAL && counter->event->weak_group)
		fd = perf_open(counter->event, &attr, -1, counter->cpu, -1, 0);
	counter->fd = fd < 0 ? -1 : fd;
	counter->last = (struct raw_count){ 0 };
	return fd < 0 ? fd : 0;
}

static int open_encoding(struct devices *devices, const struct event *event,
			 const struct encoding *encoding, size_t repeat, bool skip_unsupported,
			 struct coretally_error *err)
{
	cpuset_for_each(cpu, &encoding->pmu->cpus) {
		struct device_counter counter = {
			.event = event, .encoding = encoding, .repeat = repeat, .cpu = cpu
		};
		int ret;

		if (event->per_package && package_is_covered(devices, &counter))
			continue;
		ret = open_counter(devices, &counter);
		if (ret && !(skip_unsupported && perf_lacks_event(ret)))
			return perf_open_error(err, ret, event->name, cpu);
		counter.supported = !ret;
		if (array_add(devices->counters, devices->count, counter)) {
			close_fd(&counter.fd);
			return error_no_memory(err);
		}
	}
	return 0;
}

size_t devices_repeat_of(const struct event_list *events, const struct event *event)
{
	size_t repeat = 0;

	for (const struct event *before = events->events; before < event; before++)
		repeat += before->scope == EVENT_OF_DEVICE && !strcmp(before->name, event->name);
	return repeat;
}

int devices_open(struct devices *devices, const struct event_list *events, bool skip_unsupported,
		 struct coretally_error *err)
{
	int ret = 0;

	suspend_watch_init(&devices->suspend);
	devices->read_ns = clock_ns(CLOCK_MONOTONIC);
	for (const struct event *event = events->events; event < events->events + events->count;
	     event++)
		for (size_t i = 0;
		     !ret && event->scope == EVENT_OF_DEVICE && i < event->nr_encodings; i++)
			ret = open_encoding(devices, event, &event->encodings[i],
					    devices_repeat_of(events, event), skip_unsupported,
					    err);
	return ret;
}

void devices_close(struct devices *devices)
{
	for (size_t i = 0; i < devices->count; i++)
		close_fd(&devices->counters[i].fd);
	free(devices->counters);
	*devices = (struct devices){ 0 };
}

static void mark_time(struct devices *devices)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (devices->enabled)
		devices->unread_ns += now - devices->marked_ns;
	devices->marked_ns = now;
}

void devices_enable(struct devices *devices, bool enable)
{
	mark_time(devices);
	devices->enabled = enable;
	for (size_t i = 0; i < devices->count; i++)
		if (devices->counters[i].fd >= 0)
			ioctl(devices->counters[i].fd,
			      enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* A failed read adds no time, and so shows as not counted. */
static struct raw_count read_movement(struct device_counter *counter)
{
	struct raw_count now, before = counter->last;

	if (counter->fd < 0 || read(counter->fd, &now, sizeof(now)) != sizeof(now))
		return (struct raw_count){ 0 };
	counter->last = now;
	if (counter->event->is_snapshot)
		return now;
	return (struct raw_count){ now.raw - before.raw, now.enabled_ns - before.enabled_ns,
				   now.running_ns - before.running_ns };
}

/* A driver sets a device up for its first event, so all are closed before any is opened. */
static void reopen(struct devices *devices)
{
	for (size_t i = 0; i < devices->count; i++)
		close_fd(&devices->counters[i].fd);
	for (size_t i = 0; i < devices->count; i++)
		if (devices->counters[i].supported)
			open_counter(devices, &devices->counters[i]);
	devices_enable(devices, devices->enabled);
}

static void read_all(struct devices *devices)
{
	bool slept;

	mark_time(devices);
	for (size_t i = 0; i < devices->count; i++)
		devices->counters[i].moved = read_movement(&devices->counters[i]);
	/* A suspend resets the hardware's counters, which drivers then take for an overflow. */
	slept = suspend_watch_check(&devices->suspend);
	for (size_t i = 0; i < devices->count; i++) {
		struct device_counter *counter = &devices->counters[i];

		if (counter->supported && (slept || counter->fd < 0))
			counter->moved = (struct raw_count){ .enabled_ns = devices->unread_ns };
	}
	devices->unread_ns = 0;
	devices->read_ns = devices->marked_ns;
	if (slept)
		reopen(devices);
}

bool devices_are_due(const struct devices *devices)
{
	return devices->count && clock_ns(CLOCK_MONOTONIC) - devices->read_ns >= DUE_NS;
}

int devices_collect(struct devices *devices, struct tally *tally, struct coretally_error *err)
{
	read_all(devices);
	for (size_t i = 0; i < devices->count; i++) {
		const struct device_counter *counter = &devices->counters[i];
		const struct event *event = counter->event;
		const struct coretally_device_count count = {
			.event = &(struct coretally_event){ .name = event->name,
							    .unit = event->unit,
							    .scale = event->scale },
			.pmu = counter->encoding->pmu->name,
			.cpu = counter->cpu,
			.is_snapshot = event->is_snapshot,
			.repeat = counter->repeat,
			.count = count_scale(&counter->moved, counter->supported),
		};

		if (tally_add_device(tally, &count))
			return error_no_memory(err);
	}
	return 0;
}
