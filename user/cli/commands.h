/* SPDX-License-Identifier: MIT */
/* The commands of the tool. */
#pragma once

#include "options/options.h"

struct command {
	const char *name;
	const char *summary; /* one line for --help */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
	/* Or, for a command with no options of its own: parse by @usage, and then call this. */
	int (*run_parsed)(struct options *options);
	const struct usage *usage;
};

extern const struct command watch_command, stat_command, top_command, trace_command, serve_command,
	query_command, list_command, encode_command, info_command, check_command;
