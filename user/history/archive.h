/* SPDX-License-Identifier: MIT */
/* History as serve writes it: snapshots go in, and a failing disk leaves a gap, not a stop. */
#pragma once

#include "base/log.h"
#include "history/scan.h"
#include "history/settings.h"

struct archive;

struct archive_stats {
	uint64_t writes, write_failures;
	uint64_t gaps, gap_ns; /* stretches that were counted but could not be stored */
	uint64_t merged_processes;
	uint64_t size_bytes; /* of the database now */
	bool failing;	     /* the latest write failed, or found the files harmed */
};

/* A disk that is full, read-only or damaged is logged, and tried again at each write. */
int archive_open(struct archive **opened, const char *folder, const char *boot_id,
		 const struct logger *logger, struct coretally_error *err);

/* Writes what is left, and returns the error of that. NULL is allowed. */
int archive_close(struct archive *archive);

void archive_configure(struct archive *archive, const struct history_settings *settings);

/* Takes a BY_PART snapshot, and writes if it reaches into another write period. */
void archive_add(struct archive *archive, const struct coretally_snapshot *snapshot);

/* Empties SQLite's log if it is past its limit. False if an open view prevents that. */
bool archive_trim_log(struct archive *archive);

/* The file and what is not yet in it, as of now. @view does not depend on the archive. */
int archive_view(struct archive *archive, struct history_view *view, struct coretally_error *err);

struct archive_stats archive_stats(const struct archive *archive);
