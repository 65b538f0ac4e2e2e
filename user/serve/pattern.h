/* SPDX-License-Identifier: MIT */
/* Values of the configuration as globs, and the syntax of other tools that they must not have. */
#pragma once

#include <coretally.h>

enum value_kind {
	VALUE_SETTING = 1 << 0,
	VALUE_PLACE = 1 << 1, /* a setting that is a path */
	VALUE_NAME = 1 << 2,  /* a glob on a process's name */
	VALUE_PATH = 1 << 3,  /* on its executable or cgroup */
	VALUE_WORDS = 1 << 4, /* on its command line */
};

/* Refuses a value of @key that has a variable, a regular expression, a stray quote and the like. */
int pattern_check(const char *key, const char *value, enum value_kind kind,
		  struct coretally_error *err);

/* The length of @glob up to its first comma that is neither escaped nor in brackets. */
size_t pattern_item_length(const char *glob);

/* The fewest bytes that @glob can match. */
size_t pattern_min_length(const char *glob);
