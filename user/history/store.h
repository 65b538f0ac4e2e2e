/* SPDX-License-Identifier: MIT */
/* Changes to a history file. Each belongs in a transaction, whose db_end() tells of failure. */
#pragma once

#include "history/migrations.h"
#include "history/period.h"
#include "history/settings.h"

#define INSERT_COUNTS "INSERT INTO counts (span, part, core_type, as_of_ns, events{, @})"

/* Ends an INSERT_COUNTS. */
#define OR_ADD_COUNTS                                                             \
	" ON CONFLICT DO UPDATE SET as_of_ns = max(as_of_ns, excluded.as_of_ns)," \
	" events = add_events(events, excluded.events){, @ = @ + excluded.@}"

/* Once for a connection, before it stores. */
void store_prepare(struct db *db);

/* Adds a period to its span, and remembers in it the ids that its run, span and parts got. */
void store_period(struct db *db, struct period *period);

/* The same for another file than the period's own, which leaves its ids alone. */
void store_period_copy(struct db *db, const struct period *period);

/* For store_period(): these bring what earlier periods stored into line with period_merge(). */
void store_adopt_orphans(struct db *db, struct period *period);
void store_merge_past(struct db *db, const struct period *period);

/* Adds or updates a part, and returns its id. @id is 0 if that is not known yet. */
int64_t store_part(struct db *db, int64_t boot, const struct part *part, int64_t id);

/* Sums up the minutes and hours that are over once @period has begun. */
void store_roll_up(struct db *db, const struct period *period);

/* Deletes what is too old or too much. True if parts may be gone, so that their ids are stale. */
bool store_prune(struct db *db, const struct period *period,
		 const struct history_settings *settings);

uint64_t store_size(struct db *db);
