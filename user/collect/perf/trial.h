/* SPDX-License-Identifier: MIT */
/* Finds out what perf events can count here, before there is a target to try them on. */
#pragma once

#include "collect/perf/set.h"

/* Fills in the rest of @config, whose user_only the caller frees, and the session's schema. */
int trial_run(struct set_config *config, struct coretally_error *err);
