/* SPDX-License-Identifier: MIT */
/* What the daemon gives up: capabilities, and CPUs that it should leave alone. */
#pragma once

#include "base/cpuset.h"
#include "serve/config.h"

/* Each thread has its own capabilities, so call this before starting any. */
int confine_capabilities(const struct config *config, struct coretally_error *err);

/* Keeps every thread to those of @allowed that are @watched, or to @allowed if none is. */
void confine_to_cpus(const struct cpuset *allowed, const struct cpuset *watched);
