/* SPDX-License-Identifier: MIT */
/* Counters of devices and packages. No task owns them, so they are simply read when asked for. */
#pragma once

#include "events/event.h"
#include "machine/suspend.h"
#include "tally/tally.h"

struct device_counter;

/* Zeroed, it has none. */
struct devices {
	struct device_counter *counters;
	size_t count;
	bool enabled;
	uint64_t read_ns, marked_ns; /* when they were last read, and read or switched */
	uint64_t unread_ns;	     /* for how long they were enabled between those two */
	struct suspend_watch suspend;
};

/* Opens the device events among @events, disabled. @events outlives @devices. */
int devices_open(struct devices *devices, const struct event_list *events, bool skip_unsupported,
		 struct coretally_error *err);
void devices_close(struct devices *devices);

/* The repeat that the counts of @event, which is in @events, will have. */
size_t devices_repeat_of(const struct event_list *events, const struct event *event);

void devices_enable(struct devices *devices, bool enable);

/* Whether they were last read so long ago that a suspend would cost too much. */
bool devices_are_due(const struct devices *devices);

/*
 * Adds to @tally what they counted since the last call. If the machine slept meanwhile, that time
 * is added as time without a counter, and they are opened again.
 */
int devices_collect(struct devices *devices, struct tally *tally, struct coretally_error *err);
