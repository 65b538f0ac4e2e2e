/* SPDX-License-Identifier: MIT */
/* Errors for the person who must act. Each call returns a negative errno; @err may be NULL. */
#pragma once

#include <coretally.h>
#include <errno.h>

#define printf_like(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Something failed. @code is an errno of either sign, and "%m" prints it. */
printf_like(3) int error_set(struct coretally_error *err, int code, const char *format, ...);

/* The request is at fault. Returns -EINVAL. */
printf_like(2) int error_input(struct coretally_error *err, const char *format, ...);

int error_no_memory(struct coretally_error *err);

/* Adds the remedy to the error just set, whose @code it passes through. */
printf_like(3) int error_hint(struct coretally_error *err, int code, const char *format, ...);

/* Adds a line to the hint of the error just set. */
printf_like(2) void error_add_hint(struct coretally_error *err, const char *format, ...);
