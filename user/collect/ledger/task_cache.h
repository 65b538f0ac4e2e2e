/* SPDX-License-Identifier: MIT */
/* Something kept for each task, and forgotten some time after the task is gone. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/table.h"

/* The first member of each value. */
struct task_cache_entry {
	bool gone;
};

/* Zeroed, with table.value_size set, it is empty. */
struct task_cache {
	struct table table;
	void (*release)(void *value); /* may be NULL */
	size_t sweep_at;
};

void *task_cache_find(const struct task_cache *cache, pid_t id, uint64_t start_ns);

/* As table_insert(). */
void *task_cache_insert(struct task_cache *cache, pid_t id, uint64_t start_ns, bool *added);

/* Call after each poll. Its cost is in proportion to the entries added, not to those kept. */
void task_cache_sweep(struct task_cache *cache);
void task_cache_clear(struct task_cache *cache);
