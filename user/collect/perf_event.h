/* SPDX-License-Identifier: MIT */
/* Opening perf events, and saying why one does not open. */
#pragma once

#include "events/event.h"

/*
 * perf_event_open(2), close-on-exec; returns a descriptor or a negative errno. A kernel that does
 * not know the PMU in the top half of a generic config is asked again without it, if @cpu >= 0.
 */
int perf_open(const union event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags);

/* Whether @code means that the PMU lacks the event, as opposed to a failure. */
bool perf_lacks_event(int code);

/* Fills in the cause and the remedy of @code from opening @name; @cpu may be -1. */
int perf_open_error(struct coretally_error *err, int code, const char *name, int cpu);
