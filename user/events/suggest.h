/* SPDX-License-Identifier: MIT */
/* Errors for names that nothing knows, with the nearest that something does. */
#pragma once

#include "events/source.h"

/* @pmu is the one that was asked for, or NULL. */
int refuse_event(struct resolver *resolver, const char *name, const struct pmu *pmu,
		 struct coretally_error *err);
int refuse_pmu(struct resolver *resolver, const char *name, struct coretally_error *err);
int refuse_metric(struct resolver *resolver, const char *name, struct coretally_error *err);

/* It could have been a tracepoint, a name of libpfm4's, or an event with a bad modifier. */
int refuse_colon_name(struct request *request, const char *name, bool starts_with_event);
