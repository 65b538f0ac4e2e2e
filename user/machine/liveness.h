/* SPDX-License-Identifier: MIT */
/* Whether tasks still run, also where /proc is another PID namespace's. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether any of @count processes or threads has yet to exit. A zombie has exited, unless it
 * stands for a process in which other threads run. No descriptor is kept.
 */
bool liveness_any(const pid_t *ids, size_t count, bool are_processes);
