// SPDX-License-Identifier: MIT
/*
 * An x86 machine that is suspended at the moment when /tmp/slept appears. CLOCK_BOOTTIME gains a
 * minute, and hardware counters that were opened before it read 2^47 for ever.
 */
#undef _FORTIFY_SOURCE
#include <stdint.h>
#include <sys/ioctl.h>
#include <time.h>

#include "standin.h"

#define MAX_FDS 4096

static bool is_from_before[MAX_FDS];

/* Reads from BPF cannot be intercepted, so the counters really jump back, and then stand still. */
static bool has_slept(void)
{
	static bool slept;

	if (slept || access("/tmp/slept", F_OK))
		return slept;
	slept = true;
	for (int fd = 0; fd < MAX_FDS; fd++) {
		if (!is_from_before[fd])
			continue;
		ioctl(fd, PERF_EVENT_IOC_RESET, 0);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	}
	return true;
}

static long open_event(const struct perf_event_attr *attr, const long *rest)
{
	long fd = really_open(attr, rest);

	if (fd >= 0 && fd < MAX_FDS)
		is_from_before[fd] = is_hardware(attr) && !has_slept();
	return fd;
}

replacement int close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		is_from_before[fd] = false;
	return original(close)(fd);
}

replacement ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t got = original(read)(fd, buffer, size);

	if (got > 0 && fd < MAX_FDS && is_from_before[fd] && has_slept())
		*(uint64_t *)buffer = UINT64_C(1) << 47;
	return got;
}

replacement int clock_gettime(clockid_t clock, struct timespec *time)
{
	int ret = original(clock_gettime)(clock, time);

	if (!ret && clock == CLOCK_BOOTTIME && has_slept())
		time->tv_sec += 60;
	return ret;
}
