/* SPDX-License-Identifier: MIT */
/* What the tool says on stderr, and the statuses that it exits with. */
#pragma once

#include "base/error.h"

enum exit_status {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE,
};

/* Prints the cause and the remedy on stderr, and returns the exit status that fits them. */
int report_error(const struct coretally_error *err);

/* Prints "coretally: " and one line on stderr. */
printf_like(1) void report_note(const char *format, ...);

/* A coretally_log_fn that prints notes. @verbose points to a bool that lets debug detail in. */
void report_log(enum coretally_log_level level, const char *message, void *verbose);

/* Flushes @out. A reader that has gone is no failure; any other write error is reported. */
int report_output_status(FILE *out);

/* The same, and closes it unless it is stdout or NULL. Returns @status if nothing failed. */
int report_close_output(FILE *out, int status);
