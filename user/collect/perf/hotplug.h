/* SPDX-License-Identifier: MIT */
/*
 * A CPU that goes offline kills the events on it for good, and they go on answering reads. So each
 * CPU has a pulse: an event that counts nothing, and whose time moves for as long as it lives.
 */
#pragma once

#include "collect/backend.h"

struct pulse {
	int cpu;
	int fd; /* -1 while the CPU is offline */
	uint64_t enabled_ns, taken_ns;
};

struct pulses {
	struct pulse *each;
	size_t count;
	int news_fd;   /* the kernel's announcements of hotplug, or -1 */
	int resume_fd; /* readable after a suspend, or -1 */
};

/*
 * Starts one on each of @cpus that is online. @epoll_fd turns readable when a CPU comes or goes,
 * and after a suspend.
 */
int pulses_open(struct pulses *pulses, const struct cpuset *cpus, int epoll_fd,
		struct coretally_error *err);
void pulses_close(struct pulses *pulses);

/* Has every CPU count as dead since its pulse was last taken. */
void pulses_stop(struct pulses *pulses);

/* Call this before reading any event, to make the descriptor quiet again. */
void pulses_clear_news(struct pulses *pulses);

/*
 * Returns 1 if the CPU has come online since the last call, and needs new events; 0 if not; or an
 * error. With 1, @blind_ns is the longest that it can have been online without them.
 */
int pulse_take(struct pulse *pulse, uint64_t *blind_ns, struct coretally_error *err);
