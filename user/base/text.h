/* SPDX-License-Identifier: MIT */
/* Hostile bytes, such as the names of tasks and cgroups, made into text. */
#pragma once

/*
 * Each returns malloc'd UTF-8, or NULL when out of memory, with a byte that it cannot keep
 * written as \xNN.
 */

/* Replaces only what is not UTF-8: for formats that have their own quoting. */
char *text_utf8(const char *bytes);

/* Also replaces controls, and characters that break or reorder a line: for terminals. */
char *text_printable(const char *bytes);
