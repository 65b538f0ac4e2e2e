/* SPDX-License-Identifier: MIT */
/* The three files of an open history, which SQLite would go on using if they were taken away. */
#pragma once

#include <sys/stat.h>

#include "history/migrations.h"

struct files {
	const char *folder;
	struct stat known[NR_FILES];
	int64_t data_version;
};

/* Once @db is open. */
void files_note(struct files *files, struct db *db);

/* After each change of ours. */
void files_note_sizes(struct files *files);

/*
 * Fails if one was removed, replaced or cut. It then saves what can be saved, and invalidates every
 * connection.
 */
int files_check(struct files *files, struct db *db, struct coretally_error *err);

/* Whether the database is still the one that was noted, and has not been written since. */
bool files_are_untouched(const struct files *files);
