/* SPDX-License-Identifier: MIT */
/*
 * Notices that the machine was suspended. The other CPUs go offline for it, but the boot CPU does
 * not, and x86 does not program its counters again: they give one count near 2^47 and then zeros.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

/* A suspend spoils all that was counted since the last collection, so none waits for longer. */
#define MAX_COLLECTION_GAP_NS (10 * NS_PER_SEC)

struct suspend_watch {
	int64_t asleep_ns; /* an upper bound of the time that the machine has slept */
};

void suspend_watch_init(struct suspend_watch *watch);

/*
 * Whether the machine slept since the last call. Ask after reading counters and before believing
 * them, so that no suspend can fall between the two unseen.
 */
bool suspend_watch_check(struct suspend_watch *watch);
