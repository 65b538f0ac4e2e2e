/* SPDX-License-Identifier: MIT */
/* Strings. */
#pragma once

#include "base/error.h"

/* A malloc'd string, or NULL when out of memory. */
printf_like(1) char *text_format(const char *format, ...);

const char *text_skip_space(const char *text);

/* Cuts the space from both ends, in place. */
char *text_trim(char *text);

/* Whether @words is @name or what follows a _ in it, in any letter case: atom for cpu_atom. */
bool text_ends_with_words(const char *name, const char *words);

/* What follows the byte order mark, if there is one. */
char *text_after_bom(char *text);

/*
 * These two take hostile bytes, such as the names of tasks and cgroups. Each returns malloc'd
 * UTF-8, or NULL when out of memory, with a byte that it cannot keep written as \xNN.
 */

/* Replaces only what is not UTF-8: for formats that have their own quoting. */
char *text_utf8(const char *bytes);

/* Also replaces controls, and characters that break or reorder a line: for terminals. */
char *text_printable(const char *bytes);
