/* SPDX-License-Identifier: MIT */
/*
 * A CPU that goes offline kills the events on it for good, and they go on answering reads. So each
 * CPU has a sentinel: an event that counts nothing, and whose time moves for as long as it lives.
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
	int uevent_fd; /* the kernel's announcements of hotplug, or -1 */
	int resume_fd; /* readable after a suspend, or -1 */
};

/*
 * Starts one on each of @cpus that is online. @epoll_fd turns readable when a CPU comes or goes,
 * and after a suspend.
 */
int hotplug_open(struct hotplug *hotplug, const struct cpuset *cpus, int epoll_fd,
		 struct coretally_error *err);
void hotplug_close(struct hotplug *hotplug);

/* Has every CPU count as dead since its sentinel was last taken. */
void hotplug_mark_all_dead(struct hotplug *hotplug);

/* Call this before reading any event, to make the descriptor quiet again. */
void hotplug_drain(struct hotplug *hotplug);

/*
 * Returns 1 if the CPU has come online since the last call, and needs new events; 0 if not; or an
 * error. With 1, @blind_ns is the longest that it can have been online without them.
 */
int hotplug_check_cpu(struct sentinel *sentinel, uint64_t *blind_ns, struct coretally_error *err);
