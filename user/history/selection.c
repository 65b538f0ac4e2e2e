// SPDX-License-Identifier: MIT
#include "history/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* With more, reading whole spans is quicker than looking each one up. */
#define MAX_CANDIDATES 2000
/* The kernel keeps this much of a name. */
#define COMM_LENGTH 15
#define PROCFS_TICK_NS (10 * NS_PER_MS)

/* Others' parts must not even link a family: that would tell how their processes are related. */
#define SELECT_PARTS                                                                 \
	"SELECT " OWNER_COLUMNS ", parts.id, boot, uuid FROM parts CROSS JOIN boots" \
	" ON boots.id = boot WHERE " VISIBLE_TO_VIEWER

enum {
	COLUMN_ID = NR_OWNER_COLUMNS,
	COLUMN_BOOT,
	COLUMN_BOOT_ID
};

struct identity identity_of(const char *boot_id, pid_t pid, uint64_t start_ns)
{
	struct identity identity = { .process = { pid, start_ns } };

	memcpy(identity.boot_id, boot_id, strnlen(boot_id, sizeof(identity.boot_id) - 1));
	return identity;
}

struct coretally_owner owner_read(sqlite3_stmt *row)
{
	return (struct coretally_owner){
		.pid = sqlite3_column_int(row, 0),
		.start_ns = (uint64_t)sqlite3_column_int64(row, 1),
		.end_ns = (uint64_t)sqlite3_column_int64(row, 2),
		.ppid = sqlite3_column_int(row, 3),
		.parent_start_ns = (uint64_t)sqlite3_column_int64(row, 4),
		.uid = (uid_t)sqlite3_column_int64(row, 5),
		.cpu = -1,
		.comm = db_name_or_empty(row, 6),
		.thread_comm = db_name_or_empty(row, 7),
		.cgroup = db_name(row, 8),
		.exe = db_name(row, 9),
		.cmdline = db_name(row, 10),
	};
}

/* A program's full name also matches what the kernel kept of it. */
static bool name_matches(const char *glob, const char *name)
{
	return fnmatch(glob, name, 0) == 0 || strcmp(glob, name) == 0 ||
	       (strlen(name) == COMM_LENGTH && strncmp(glob, name, COMM_LENGTH) == 0);
}

static bool is_named(const struct history_query *query, const struct coretally_owner *owner)
{
	bool pid = !query->nr_pids, comm = !query->nr_comms;

	for (size_t i = 0; !pid && i < query->nr_pids; i++)
		pid = query->pids[i] == owner->pid;
	for (size_t i = 0; pid && !comm && i < query->nr_comms; i++)
		comm = name_matches(query->comms[i], owner->comm) ||
		       name_matches(query->comms[i], owner->thread_comm);
	return pid && comm;
}

bool history_query_has_cgroup(const struct history_query *query, const char *path)
{
	for (size_t i = 0; path && i < query->nr_cgroups; i++)
		if (cgroup_matches(query->cgroups[i], path))
			return true;
	return !query->nr_cgroups;
}

static bool is_placed(const struct history_query *query, const struct coretally_owner *owner)
{
	bool uid = !query->nr_uids;

	for (size_t i = 0; !uid && i < query->nr_uids; i++)
		uid = query->uids[i] == owner->uid;
	return uid && history_query_has_cgroup(query, owner->cgroup);
}

/* Merged processes have no identity, so they go with their parent. */
static bool in_family(const struct selection *selection, const char *boot_id,
		      const struct coretally_owner *owner)
{
	struct identity who = owner->pid ?
				      identity_of(boot_id, owner->pid, owner->start_ns) :
				      identity_of(boot_id, owner->ppid, owner->parent_start_ns);

	return table_find(&selection->family, &who, sizeof(who));
}

bool selection_has(const struct selection *selection, const char *boot_id,
		   const struct coretally_owner *owner)
{
	return (selection->viewer == 0 || selection->viewer == owner->uid) &&
	       is_placed(selection->query, owner) &&
	       (is_named(selection->query, owner) ||
		(selection->has_family && in_family(selection, boot_id, owner)));
}

static int add_to_family(struct selection *selection, sqlite3_stmt *row, pid_t pid,
			 uint64_t start_ns)
{
	struct identity who = identity_of(db_name_or_empty(row, COLUMN_BOOT_ID), pid, start_ns);

	if (selection->family.count >= MAX_FAMILY)
		return -E2BIG;
	return !pid || table_insert(&selection->family, &who, sizeof(who), NULL) ? 0 : -ENOMEM;
}

static int add_candidate(struct selection *selection, struct db *file, sqlite3_stmt *row)
{
	struct coretally_owner owner = owner_read(row);

	if (selection->nr_candidates == MAX_CANDIDATES)
		selection->has_candidates = false;
	if (!selection->has_candidates)
		return 0;
	return array_add(selection->candidates, selection->nr_candidates,
			 { file, sqlite3_column_int64(row, COLUMN_ID),
			   sqlite3_column_int64(row, COLUMN_BOOT), owner.start_ns, owner.end_ns });
}

static int take_if_named(struct selection *selection, struct db *file, sqlite3_stmt *row)
{
	struct coretally_owner owner = owner_read(row);

	if (!is_named(selection->query, &owner))
		return 0;
	return selection->has_family ? add_to_family(selection, row, owner.pid, owner.start_ns) :
				       add_candidate(selection, file, row);
}

static int find_by_pid(struct selection *selection, struct db *file, pid_t pid)
{
	int ret = 0;

	db_for_each(row, file, SELECT_PARTS " AND pid = ?2", selection->viewer, pid)
		ret = ret ?: take_if_named(selection, file, row);
	if (!selection->has_family || selection->query->nr_comms)
		return ret;
	/* A parent that slept all along has no part, and is known only from its children. */
	db_for_each(row, file, SELECT_PARTS " AND ppid = ?2", selection->viewer, pid)
		ret = ret ?: add_to_family(selection, row, pid, owner_read(row).parent_start_ns);
	return ret;
}

static int find_named(struct selection *selection, struct db *file)
{
	const struct history_query *query = selection->query;
	int ret = 0;

	for (size_t i = 0; !ret && i < query->nr_pids; i++)
		ret = find_by_pid(selection, file, query->pids[i]);
	if (!query->nr_pids && selection->has_family)
		db_for_each(row, file, SELECT_PARTS, selection->viewer)
			ret = ret ?: take_if_named(selection, file, row);
	return ret;
}

static bool is_of_boot(sqlite3_stmt *row, const struct identity *who)
{
	return strcmp(db_name_or_empty(row, COLUMN_BOOT_ID), who->boot_id) == 0;
}

/* Adds a member's parts to the candidates, and its children to the family. */
static int follow_member(struct selection *selection, struct db *file, const struct identity *who)
{
	int ret = 0;

	if (selection->has_candidates)
		db_for_each(row, file, SELECT_PARTS " AND pid = ?2 AND start_ns = ?3",
			    selection->viewer, who->process.pid, who->process.start_ns)
			if (!ret && is_of_boot(row, who))
				ret = add_candidate(selection, file, row);
	/* A sleeper's parent is known from procfs, and so only to the tick. */
	db_for_each(row, file,
		    SELECT_PARTS " AND ppid = ?2 AND parent_start_ns IN (?3, ?3 - ?3 % ?4)",
		    selection->viewer, who->process.pid, who->process.start_ns, PROCFS_TICK_NS) {
		struct coretally_owner child = owner_read(row);

		if (!ret && is_of_boot(row, who))
			ret = child.pid ? add_to_family(selection, row, child.pid, child.start_ns) :
					  add_candidate(selection, file, row);
	}
	return ret;
}

int selection_make(struct selection *selection, const struct history_view *view,
		   const struct history_query *query, uid_t viewer)
{
	struct table *family = &selection->family;
	int ret = 0;

	*selection = (struct selection){
		.query = query,
		.viewer = viewer,
		.has_family = query->tree && (query->nr_pids || query->nr_comms),
		.has_candidates = query->nr_pids,
	};
	for (size_t i = 0; !ret && i < view->nr_files; i++)
		ret = find_named(selection, view->files[i]);
	/* The table keeps its order, so it is also the queue of members to follow. */
	for (void *member = NULL; !ret && (member = table_next(family, member));)
		for (size_t i = 0; !ret && i < view->nr_files; i++)
			ret = follow_member(selection, view->files[i], table_key(family, member));
	return ret;
}

void selection_clear(struct selection *selection)
{
	table_clear(&selection->family);
	free(selection->candidates);
}
