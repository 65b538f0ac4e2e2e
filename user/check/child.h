/* SPDX-License-Identifier: MIT */
/* The short-lived processes that a check measures. */
#pragma once

#include "base/error.h"

/* Like fork(), but returns a negative errno. The child dies with its parent. */
pid_t child_fork(struct coretally_error *err);

/* Keeps a process, or the caller if @pid is 0, on one CPU. */
int child_pin(pid_t pid, int cpu, struct coretally_error *err);

/* Kills and reaps it. A pid below 1 is left alone. */
void child_end(const pid_t *pid);

#define autoend __attribute__((cleanup(child_end)))
