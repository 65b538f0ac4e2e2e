/* SPDX-License-Identifier: MIT */
/* Time for which CPU limits held cgroups back, from the kernel's cpu.stat. */
#pragma once

#include <coretally.h>

struct throttling;

/* Counts from now. NULL without a cgroup hierarchy, or without memory. */
struct throttling *throttling_open(void);
void throttling_close(struct throttling *throttling);

/*
 * Adds to @sum what the limits on @owner's cgroup and on those above it have throttled since the
 * previous round. In a round, a limit adds to a sum once. True if it found the cpu controller.
 */
bool throttling_add(struct throttling *throttling, const struct coretally_owner *owner,
		    uint64_t *sum);
void throttling_end_round(struct throttling *throttling);
