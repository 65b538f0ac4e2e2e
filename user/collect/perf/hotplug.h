/* SPDX-License-Identifier: MIT */
/*
 * Events die for good when their CPU goes offline, but reads still succeed. So each CPU has a
 * sentinel: a dummy event whose enabled time advances only while it is alive.
 */
#pragma once

#include "collect/backend.h"

struct sentinel {
	int cpu;
	int fd; /* -1 while the CPU is offline */
	uint64_t enabled_ns, checked_ns;
};

struct hotplug {
	struct sentinel *each;
	size_t count;
	int uevent_fd; /* for hotplug uevents, or -1 */
	int resume_fd; /* readable after a suspend, or -1 */
};

/*
 * Opens a sentinel on each of @cpus that is online. @epoll_fd turns readable when a CPU comes or
 * goes, and after a suspend.
 */
int hotplug_open(struct hotplug *hotplug, const struct cpuset *cpus, int epoll_fd,
		 struct coretally_error *err);
void hotplug_close(struct hotplug *hotplug);

/* Treats every CPU as offline since it was last checked. */
void hotplug_mark_all_dead(struct hotplug *hotplug);

/* Empties the two descriptors. Call it before reading any event. */
void hotplug_drain(struct hotplug *hotplug);

/*
 * Returns 1 if the CPU has come online since the last call, and needs new events; 0 if not; or an
 * error. With 1, @blind_ns is the longest that it can have been online without them.
 */
int hotplug_check_cpu(struct sentinel *sentinel, uint64_t *blind_ns, struct coretally_error *err);
