/* SPDX-License-Identifier: MIT */
/* The watch command, for others that print as it does. */
#pragma once

#include "run/counting.h"
#include "top/entry.h"

int watch_check_options(const struct options *options, struct coretally_error *err);

/* Starts @counting and prints its intervals, in @order unless NULL. Returns an exit status. */
int watch_print(struct counting *counting, const struct order *order);
