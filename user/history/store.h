/* SPDX-License-Identifier: MIT */
/* Changes to a history file. Each belongs in a transaction, whose db_end() tells of failure. */
#pragma once

#include "history/layout.h"
#include "history/period.h"
#include "history/settings.h"

/* Once for a connection, before it rolls up. */
void store_prepare(struct db *db);

/* Adds a period as a span, and remembers in it the ids that its run and parts were given. */
void store_period(struct db *db, struct period *period);

/* The same for another file than the period's own, which leaves its ids alone. */
void store_period_copy(struct db *db, const struct period *period);

/* Sums up the minutes and hours that are over once @period has begun. */
void store_roll_up(struct db *db, const struct period *period);

/* Deletes what is too old or too much. True if parts may be gone, so that their ids are void. */
bool store_prune(struct db *db, const struct period *period,
		 const struct history_settings *settings);

uint64_t store_size(struct db *db);
