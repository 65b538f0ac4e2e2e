/* SPDX-License-Identifier: MIT */
/* perf's --control channel, through which another program turns counting on and off. */
#pragma once

#include <coretally.h>

enum control_command {
	CONTROL_NONE, /* nothing more has come for now */
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_PING,
	CONTROL_UNKNOWN,
};

struct stat_control {
	int fd, ack_fd; /* -1 if there is none, or no more */
	bool owns_fds;
	char word[64]; /* the last command */
};

/* @spec may be NULL. Call stat_control_close() whatever the result. */
int stat_control_open(struct stat_control *control, const char *spec, struct coretally_error *err);
void stat_control_close(struct stat_control *control);

/* Never blocks. */
enum control_command stat_control_read(struct stat_control *control);
void stat_control_acknowledge(const struct stat_control *control);
