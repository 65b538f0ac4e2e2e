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

/* @id is the option's place in shared_options. */
int shared_option_apply(struct options *options, const struct usage *usage, int id,
			const char *argument, struct coretally_error *err);

/* Its help, in the command's own words if it has any. */
const char *option_help_for(const struct usage *usage, const struct option_spec *spec);

/* Whether an option's values add up when it is repeated. */
bool shared_option_is_list(int id);
