/* SPDX-License-Identifier: MIT */
/*
 * A process that does a known amount of work. It is stopped before and after, so every counter
 * sees all of that work and nothing else, however late it is opened or read.
 */
#pragma once

#include "base/error.h"

#define SUBJECT_INSTRUCTIONS UINT64_C(50000000)

/* Returns its pid once it has stopped on @cpu, or a negative errno. End it with child_end(). */
pid_t subject_start(int cpu, struct coretally_error *err);

/* Lets it loop, take page faults and sleep, and returns when it has stopped again. */
int subject_run(pid_t pid, struct coretally_error *err);
