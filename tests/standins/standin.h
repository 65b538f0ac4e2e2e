/* SPDX-License-Identifier: MIT */
/* Sends each perf_event_open(2) of a program to the open_event() of the file that includes this. */
#pragma once

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#define replacement __attribute__((visibility("default")))
#define original(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

static long open_event(const struct perf_event_attr *attr, const long *rest);

static inline long really_open(const struct perf_event_attr *attr, const long *rest)
{
	return original(syscall)(SYS_perf_event_open, attr, rest[0], rest[1], rest[2], rest[3]);
}

static inline bool is_hardware(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
}

replacement long syscall(long number, ...)
{
	long rest[5];
	va_list args;
	void *first;

	va_start(args, number);
	first = va_arg(args, void *);
	for (int i = 0; i < 5; i++)
		rest[i] = va_arg(args, long);
	va_end(args);
	if (number == SYS_perf_event_open)
		return open_event(first, rest);
	return original(syscall)(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
