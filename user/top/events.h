/* SPDX-License-Identifier: MIT */
/* The events behind the header's figures, beside those that the user chose. */
#pragma once

#include <coretally.h>

#define POWER_EVENT "power/energy-pkg/"

/*
 * Adds to @events, a malloc'd list or NULL, what IPC, GHz and package power need, as far as this
 * machine counts it. @by_default says that NULL stands for the default set.
 */
int top_complete_events(char **events, bool by_default,
			const struct coretally_catalog_opts *machine, struct coretally_error *err);
