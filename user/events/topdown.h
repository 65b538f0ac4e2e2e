/* SPDX-License-Identifier: MIT */
/* Intel's top-down events, which the kernel opens only in a group that slots leads. */
#pragma once

#include "events/event.h"

/* Whether it has the encoding of one, should its PMU have slots. */
bool topdown_is_share(const struct encoding *encoding);

/*
 * Puts each one behind a slots event, as perf does, and adds that event if @list lacks it. Call it
 * once, on all that was typed.
 */
int topdown_regroup(struct event_list *list, struct coretally_error *err);
