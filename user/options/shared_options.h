/* SPDX-License-Identifier: MIT */
/* The options that several commands take: their names, their help, and what each sets. */
#pragma once

#include "options/options.h"

struct shared_option {
	unsigned int flag; /* of struct usage's takes; 0 if every command takes it */
	struct option_spec spec;
};

/* Ended by a zeroed one. */
extern const struct shared_option shared_options[];

/* An option's help, in the command's own words if it has any. */
const char *option_help_for(const struct usage *usage, const char *name, const char *usual);
