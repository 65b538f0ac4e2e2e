/* SPDX-License-Identifier: MIT */
/* Finds out what perf events can count here, before there is a target to try them on. */
#pragma once

#include "collect/perf/set.h"

/* Fills in the rest of @config, which probe_clear() frees, and the session's schema. */
int probe_events(struct set_config *config, struct coretally_error *err);
void probe_clear(struct set_config *config);
