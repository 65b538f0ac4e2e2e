/* SPDX-License-Identifier: MIT */
/* The commands of the tool. */
#pragma once

struct command {
	const char *name;
	const char *summary; /* one line for --help */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command watch_command, stat_command, top_command, trace_command, serve_command,
	query_command, list_command, encode_command, info_command, check_command;
