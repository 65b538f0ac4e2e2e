/* SPDX-License-Identifier: MIT */
/* Tracepoints, named SYSTEM:NAME as in tracefs. */
#pragma once

#include "events/source.h"

/* NOT_FOUND also if tracefs cannot be read. */
int tracepoint_encode(struct request *request, const char *name);

/* Visits the tracepoints that match a glob. Any result but 0 ends the walk and is returned. */
int tracepoint_match(const struct machine *machine, const char *pattern,
		     int (*visit)(const char *name, void *ctx), void *ctx);

/* Returns 0, or explains why tracefs cannot be read. */
int tracepoint_check_access(const struct machine *machine, struct coretally_error *err);
