/* SPDX-License-Identifier: MIT */
/* Intel's top-down events, which the kernel opens only in a group that slots leads. */
#pragma once

#include "events/event.h"

/* Whether it has the encoding of one, should its PMU have slots. */
bool topdown_is_share(const struct encoding *encoding);

/* Refuses one that lacks its leader, which would otherwise pass for unsupported. */
int topdown_check_leaders(const struct event_list *list, struct coretally_error *err);
