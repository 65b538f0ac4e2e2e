/* SPDX-License-Identifier: MIT */
/* The watch command, for others that print as it does. */
#pragma once

#include "cli/options.h"

/* Counts and prints until it is time to stop. Returns the exit status. */
int watch_run(const struct options *options);
