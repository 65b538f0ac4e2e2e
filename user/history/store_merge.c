// SPDX-License-Identifier: MIT
/* Only its end shows that a process is short, and earlier writes may have stored it by then. */
#include "history/store.h"

static bool has_past_to_merge(const struct period *period, const struct part *part)
{
	return part->merged_into && part->owner.start_ns < period->start_ns;
}

void store_adopt_orphans(struct db *db, struct period *period)
{
	const struct process *process;
	struct part *part;

	/* A part that merges keeps its old parent, by which it can be found only until now. */
	table_for_each(part, &period->parts)
		if (!part->id && has_past_to_merge(period, part))
			part->id = store_find_part(db, period->run.boot, &part->owner);

	table_for_each(process, &period->processes) {
		const struct process_key *key = table_key(&period->processes, process);

		if (process->merges && key->start_ns < period->start_ns)
			db_run(db,
			       "UPDATE parts SET ppid = ?4, parent_start_ns = ?5"
			       " WHERE boot = ?1 AND ppid = ?2 AND parent_start_ns = ?3",
			       period->run.boot, key->pid, key->start_ns, process->parent.pid,
			       process->parent.start_ns);
	}
}

/* A span's counts stay in it, so that sums over any time are as they were. */
static void move_counts(struct db *db, const struct period *period, const struct part *part)
{
	/* Below hours, a run's spans end in the order of their ids. */
	int64_t before =
		db_run(db,
		       "SELECT id FROM spans WHERE +level < ?1 AND (run != ?2 OR end_ns < ?3)"
		       " ORDER BY id DESC LIMIT 1",
		       LEVEL_HOUR, period->run.id, part->owner.start_ns - LIFE_SLACK_NS);

	db_run(db,
	       INSERT_COUNTS
	       " SELECT span, ?3, core_type, as_of_ns, events{, @} FROM counts"
	       " WHERE span IN (SELECT id FROM spans WHERE id > ?1) AND part = ?2" OR_ADD_COUNTS,
	       before, part->id, part->merged_into->id);
	db_run(db,
	       "DELETE FROM counts WHERE span IN (SELECT id FROM spans WHERE id > ?1) AND part = ?2",
	       before, part->id);
}

void store_merge_past(struct db *db, const struct period *period)
{
	const struct part *part;

	table_for_each(part, &period->parts) {
		if (!part->id || !has_past_to_merge(period, part))
			continue;
		move_counts(db, period, part);
		db_run(db, "DELETE FROM parts WHERE id = ?1", part->id);
	}
}
