/* SPDX-License-Identifier: MIT */
/*
 * What workloads share. Each tells the test what it did in one JSON object a line on standard
 * error, which leaves standard output to coretally.
 */
#pragma once

#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define tell(format, ...) dprintf(STDERR_FILENO, "{" format "}\n", __VA_ARGS__)

static inline uint64_t number(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 10);

	if (end == text || *end)
		errx(2, "not a number: %s", text);
	return value;
}

static inline void move_to_cpu(uint64_t cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %" PRIu64, cpu);
}

static inline void set_name(const char *name)
{
	if (prctl(PR_SET_NAME, name))
		err(1, "cannot take the name %s", name);
}

/* Uses @ns of this thread's CPU time, however busy the machine is. */
static inline void burn(uint64_t ns)
{
	uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

/* Takes exactly one page fault for each of @count pages. */
static inline void touch_pages(uint64_t count)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = count * page;
	char *memory;

	if (!count)
		return;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "cannot map %" PRIu64 " pages", count);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		((volatile char *)memory)[offset] = 1;
	munmap(memory, size);
}

static inline pid_t fork_or_die(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	return child;
}

static inline void reap(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "child %d failed", child);
}
