// SPDX-License-Identifier: MIT
/*
 * A process that was there before recording began, and sleeps on, is in no snapshot. Its children
 * would be cut off from their family, so it is looked up in procfs and stored with no counts.
 */
#include <sys/stat.h>

#include "history/period.h"
#include "machine/process.h"

/* Stores @who if it is still alive, and sets it to its parent. Otherwise its pid becomes 0. */
static int add_ancestor(struct period *period, struct process_key *who)
{
	struct coretally_owner owner = { .pid = (pid_t)who->pid, .start_ns = who->start_ns };
	struct process_stat self, parent = { 0 };
	struct stat folder;
	struct part *part;
	char path[32];

	who->pid = 0;
	snprintf(path, sizeof(path), "/proc/%d", owner.pid);
	if (stat(path, &folder) || process_stat(owner.pid, &self) ||
	    !process_started_at(&self, owner.start_ns) || !process_ids_are_ours())
		return 0;
	if (self.ppid && !process_stat(self.ppid, &parent))
		*who = (struct process_key){ self.ppid, parent.start_ns };
	owner.ppid = self.ppid;
	owner.parent_start_ns = parent.start_ns;
	owner.uid = folder.st_uid;
	owner.comm = self.comm;
	part = period_use_part(period, &owner);
	if (!part)
		return -ENOMEM;
	part->used_types |= 1;
	return 0;
}

static int add_ancestors_of(struct period *period, const struct coretally_owner *child)
{
	struct process_key who = { child->ppid, child->parent_start_ns };
	bool is_new = true;
	int ret = 0;

	while (!ret && is_new && who.pid > 1 && who.start_ns < period->run.start_ns) {
		if (!table_insert(&period->old_parents, &who, sizeof(who), &is_new))
			return -ENOMEM;
		is_new = is_new && !table_find(&period->processes, &who, sizeof(who));
		ret = is_new ? add_ancestor(period, &who) : 0;
	}
	return ret;
}

int period_add_ancestors(struct period *period, const struct coretally_snapshot *snapshot)
{
	const struct coretally_row *row;
	int ret = 0;

	for (size_t i = 0; !ret && (row = coretally_snapshot_row(snapshot, i)); i++)
		ret = add_ancestors_of(period, row->owner);
	return ret;
}
