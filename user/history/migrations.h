/* SPDX-License-Identifier: MIT */
/* The history file: its tables, its versions, and the ways to open it. See docs/history.md. */
#pragma once

#include <limits.h>

#include "history/db.h"

#define HISTORY_FILE "history.db"

enum history_file {
	FILE_DATABASE,
	FILE_LOG,
	FILE_INDEX,
	NR_FILES,
};

struct history_path {
	char text[PATH_MAX];
};

struct history_path history_path(const char *folder, enum history_file file);

enum span_level {
	LEVEL_PERIOD,
	LEVEL_MINUTE,
	LEVEL_HOUR,
};

/* Creates or migrates the file. -EPROTO if it is newer or a stranger's: that stays untouched. */
int history_open_writer(struct db **writer, const char *folder, struct coretally_error *err);

/* Opens the file as it is at this moment, in a transaction. -ENOENT if there is no history. */
int history_open_reader(struct db **db, const char *folder, struct coretally_error *err);

/* An empty history in memory. */
int history_open_scratch(struct db **scratch, struct coretally_error *err);

/* Takes a file from its version to @nr_steps, in one transaction. */
void history_migrate(struct db *db, const char *const *steps, int nr_steps);
