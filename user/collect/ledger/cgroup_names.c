// SPDX-License-Identifier: MIT
#include "collect/ledger/cgroup_names.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "machine/cgroup.h"

/* A dying task can still run after its cgroup is removed, and is read at the poll after that. */
#define KEEP_REMOVED_NS (10 * NS_PER_SEC)
#define MIN_RESCAN_NS NS_PER_SEC

struct cgroup_path {
	char *path;
	uint64_t seen_ns;
};

struct removal {
	uint64_t expires_ns; /* 0 until the first poll after the removal has ended */
};

int cgroup_names_init(struct cgroup_names *names, struct coretally_error *err)
{
	int ret;

	*names = (struct cgroup_names){ .paths.value_size = sizeof(struct cgroup_path),
					.removed.value_size = sizeof(struct removal) };
	ret = cgroup_mount_point(&names->mount, err);
	return ret == -ENOENT ? 0 : ret;
}

void cgroup_names_clear(struct cgroup_names *names)
{
	struct cgroup_path *known;

	table_for_each(known, &names->paths)
		free(known->path);
	table_clear(&names->paths);
	table_clear(&names->removed);
	free(names->mount);
	names->mount = NULL;
}

static int remember(uint64_t id, const char *path, void *ctx)
{
	struct cgroup_names *names = ctx;
	struct cgroup_path *known = table_insert(&names->paths, &id, sizeof(id), NULL);

	if (!known)
		return -ENOMEM;
	if (!known->path)
		known->path = strdup(path);
	known->seen_ns = names->scanned_ns;
	return 0;
}

static int scan(struct cgroup_names *names)
{
	struct cgroup_path *known;
	int ret;

	names->scanned_ns = clock_ns(CLOCK_MONOTONIC);
	ret = names->mount ? cgroup_walk(names->mount, remember, names) : 0;
	names->missed_records = ret != 0;
	if (ret)
		return ret;
	table_for_each(known, &names->paths)
		if (known->seen_ns != names->scanned_ns)
			table_insert(&names->removed, table_key(&names->paths, known),
				     sizeof(uint64_t), NULL);
	return 0;
}

int cgroup_names_want(struct cgroup_names *names, struct coretally_error *err)
{
	int ret = names->scanned_ns ? 0 : scan(names);

	return ret ? error_set(err, ret, "cannot list the cgroups under %s: %m", names->mount) : 0;
}

static const char *lookup(const struct cgroup_names *names, uint64_t id)
{
	const struct cgroup_path *known = table_find(&names->paths, &id, sizeof(id));

	return known ? known->path : NULL;
}

void cgroup_names_note(struct cgroup_names *names, const struct cgroup_record *record)
{
	const char *parent = lookup(names, record->parent_id);
	char *path;

	if (parent && asprintf(&path, "%s/%.*s", parent[1] ? parent : "", CGROUP_NAME_SIZE,
			       record->name) > 0) {
		remember(record->id, path, names);
		free(path);
	}
	if (record->record_kind == RECORD_CGROUP_REMOVED && lookup(names, record->id))
		table_insert(&names->removed, &record->id, sizeof(record->id), NULL);
}

const char *cgroup_names_path(struct cgroup_names *names, uint64_t id)
{
	const char *path = lookup(names, id);

	/* Only a missed record can hide a cgroup that a scan would find. */
	if (path || !names->scanned_ns || !names->missed_records ||
	    clock_ns(CLOCK_MONOTONIC) - names->scanned_ns < MIN_RESCAN_NS)
		return path;
	scan(names);
	return lookup(names, id);
}

void cgroup_names_expire(struct cgroup_names *names)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct removal *removal;

	table_for_each(removal, &names->removed) {
		struct cgroup_path *known;

		if (!removal->expires_ns)
			removal->expires_ns = now + KEEP_REMOVED_NS;
		if (now < removal->expires_ns)
			continue;
		known = table_find(&names->paths, table_key(&names->removed, removal),
				   sizeof(uint64_t));
		if (known) {
			free(known->path);
			table_remove(&names->paths, known);
		}
		table_remove(&names->removed, removal);
	}
}
