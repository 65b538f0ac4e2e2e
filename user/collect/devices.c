// SPDX-License-Identifier: MIT
#include "collect/devices.h"

#include <string.h>
#include <sys/ioctl.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "collect/perf_event.h"

struct device_counter {
	const struct event *event;
	const struct pmu *pmu;
	size_t repeat; /* how many earlier events have its name */
	int cpu;
	int fd; /* -1 if unsupported */
	struct raw_count last;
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

		if (counter->event == next->event && counter->pmu == next->pmu &&
		    package_of(counter->cpu) == package_of(next->cpu))
			return true;
	}
	return false;
}

static int leader_of(const struct devices *devices, const struct device_counter *member)
{
	for (size_t i = 0; member->event->group >= 0 && i < devices->count; i++) {
		const struct device_counter *counter = &devices->counters[i];

		if (counter->event->group == member->event->group && counter->pmu == member->pmu &&
		    counter->cpu == member->cpu && counter->fd >= 0)
			return counter->fd;
	}
	return -1;
}

static int open_encoding(struct devices *devices, const struct event *event,
			 const struct encoding *encoding, size_t repeat, bool skip_unsupported,
			 struct coretally_error *err)
{
	union event_attr attr = encoding->attr;

	attr.perf.disabled = true;
	attr.perf.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	cpuset_for_each(cpu, &encoding->pmu->cpus) {
		struct device_counter counter = { .event = event,
						  .pmu = encoding->pmu,
						  .repeat = repeat,
						  .cpu = cpu };
		int fd;

		if (event->per_package && package_is_covered(devices, &counter))
			continue;
		fd = perf_open(&attr, -1, cpu, leader_of(devices, &counter), 0);
		if (fd == -EINVAL && event->weak_group)
			fd = perf_open(&attr, -1, cpu, -1, 0);
		if (fd < 0 && !(skip_unsupported && perf_lacks_event(fd)))
			return perf_open_error(err, fd, event->name, cpu);
		counter.fd = fd < 0 ? -1 : fd;
		if (!array_push(devices->counters, devices->count)) {
			close_fd(&counter.fd);
			return error_no_memory(err);
		}
		devices->counters[devices->count - 1] = counter;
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

void devices_enable(struct devices *devices, bool enable)
{
	for (size_t i = 0; i < devices->count; i++)
		if (devices->counters[i].fd >= 0)
			ioctl(devices->counters[i].fd,
			      enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* A read that fails moves nothing, and so shows as not counted. */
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

int devices_collect(struct devices *devices, struct tally *tally, struct coretally_error *err)
{
	for (size_t i = 0; i < devices->count; i++) {
		struct device_counter *counter = &devices->counters[i];
		const struct event *event = counter->event;
		const struct raw_count moved = read_movement(counter);
		const struct coretally_device_count count = {
			.event = &(struct coretally_event){ .name = event->name,
							    .unit = event->unit,
							    .scale = event->scale },
			.pmu = counter->pmu->name,
			.cpu = counter->cpu,
			.is_snapshot = event->is_snapshot,
			.repeat = counter->repeat,
			.count = count_scale(&moved, counter->fd >= 0),
		};

		if (tally_add_device(tally, &count))
			return error_no_memory(err);
	}
	return 0;
}
