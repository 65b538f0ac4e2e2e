/* SPDX-License-Identifier: MIT */
/* The session that a configuration asks for. */
#pragma once

#include "base/cpuset.h"
#include "base/log.h"
#include "serve/config.h"

/* Whether the events, CPUs and core types make sense here. It needs no privileges. */
int plan_check(const struct config *config, struct coretally_error *err);

/* Whether the kernel takes the events. Without the privileges to find out, it passes. */
int plan_try(const struct config *config, struct coretally_error *err);

/* The CPUs to count on, also those that are offline. */
int plan_cpus(const struct config *config, struct cpuset *cpus, struct coretally_error *err);

/* Opens the session, disabled. */
int plan_open(const struct config *config, const struct logger *logger,
	      struct coretally_session **session, struct coretally_error *err);

bool plan_needs_exe(const struct config *config);

/* Whether one session can serve both. */
bool plan_is_same(const struct config *a, const struct config *b);
