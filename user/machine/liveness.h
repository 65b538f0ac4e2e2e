/* SPDX-License-Identifier: MIT */
/* Whether tasks still run, also where /proc is another PID namespace's. */
#pragma once

#include "base/error.h"

/* Whether a process or thread has this id, be it a zombie. */
bool liveness_exists(pid_t id);

/* -ESRCH unless @pid exists, and is a process's id and not just a thread's. */
int liveness_check_process(pid_t pid, struct coretally_error *err);

/*
 * Whether any of @count processes or threads has yet to exit. A zombie has exited, unless it
 * stands for a process in which other threads run. No descriptor is kept.
 */
bool liveness_any(const pid_t *ids, size_t count, bool are_processes);
