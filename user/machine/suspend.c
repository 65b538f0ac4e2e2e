// SPDX-License-Identifier: MIT
#include "machine/suspend.h"

/* The clocks' difference is constant while the machine runs; this only allows for their grain. */
#define MIN_SLEEP_NS ((int64_t)(20 * NS_PER_MS))
#define MAX_TRIES 16

/* Only CLOCK_BOOTTIME goes on in a suspend. A preemption between the reads widens the bounds. */
static void bound_sleep(int64_t *low, int64_t *high)
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		uint64_t before = clock_ns(CLOCK_MONOTONIC), boot = clock_ns(CLOCK_BOOTTIME);

		*low = (int64_t)(boot - clock_ns(CLOCK_MONOTONIC));
		*high = (int64_t)(boot - before);
		if (*high - *low < MIN_SLEEP_NS)
			return;
	}
}

void suspend_watch_init(struct suspend_watch *watch)
{
	int64_t low;

	bound_sleep(&low, &watch->asleep_ns);
}

bool suspend_watch_check(struct suspend_watch *watch)
{
	int64_t low, high;

	bound_sleep(&low, &high);
	if (low < watch->asleep_ns + MIN_SLEEP_NS)
		return false;
	watch->asleep_ns = high;
	return true;
}
