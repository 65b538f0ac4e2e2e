/* SPDX-License-Identifier: MIT */
/* The watch command, for others that print as it does. */
#pragma once

#include "run/counting.h"

int watch_check_options(const struct options *options, struct coretally_error *err);

/* Starts @counting and prints its intervals. Returns an exit status. For @as_top, see order_find().
 */
int watch_print(struct counting *counting, bool as_top);
