/* SPDX-License-Identifier: MIT */
/* The caller's log callback. The library prints nothing itself. */
#pragma once

#include "base/error.h"

struct logger {
	coretally_log_fn fn; /* NULL for silence */
	void *ctx;
};

printf_like(3) void log_say(const struct logger *logger, enum coretally_log_level level,
			    const char *format, ...);
