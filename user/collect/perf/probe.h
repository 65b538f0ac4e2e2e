/* SPDX-License-Identifier: MIT */
/* Finds out what perf events can count here, before there is a target to try them on. */
#pragma once

#include "collect/perf/set.h"

/* Fills in the rest of @config, which trial_clear() frees, and the session's schema. */
int trial_run(struct set_config *config, struct coretally_error *err);
void trial_clear(struct set_config *config);
