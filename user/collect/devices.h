/* SPDX-License-Identifier: MIT */
/* Counters of devices and packages. No task owns them, so they are simply read when asked for. */
#pragma once

#include "events/event.h"
#include "tally/tally.h"

struct device_counter;

/* Zeroed, it has none. */
struct devices {
	struct device_counter *counters;
	size_t count;
};

/* Opens the device events among @events, disabled. @events outlives @devices. */
int devices_open(struct devices *devices, const struct event_list *events, bool skip_unsupported,
		 struct coretally_error *err);
void devices_close(struct devices *devices);

/* The repeat that the counts of @event, which is in @events, will have. */
size_t devices_repeat_of(const struct event_list *events, const struct event *event);

void devices_enable(struct devices *devices, bool enable);

/* Adds to @tally what they counted since the last call. */
int devices_collect(struct devices *devices, struct tally *tally, struct coretally_error *err);
