/* SPDX-License-Identifier: MIT */
/* Something kept for each task, and forgotten some time after the task is gone. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/table.h"

/* The first member of each value. */
struct census_entry {
	bool gone;
};

/* Zeroed, with table.value_size set, it is empty. */
struct census {
	struct table table;
	void (*release)(void *value); /* may be NULL */
	size_t sweep_at;
};

void *census_find(const struct census *census, pid_t id, uint64_t start_ns);

/* As table_insert(). */
void *census_insert(struct census *census, pid_t id, uint64_t start_ns, bool *added);

/* Call after each poll. Its cost is in proportion to the entries added, not to those kept. */
void census_sweep(struct census *census);
void census_clear(struct census *census);
