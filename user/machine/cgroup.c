// SPDX-License-Identifier: MIT
#include "machine/cgroup.h"

#include <fts.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/error.h"

int cgroup_mount_point(char **mount, struct coretally_error *err)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	struct mntent entry;
	char line[8192];
	bool found = false;

	/* /proc/mounts is a link into /proc/self, which a foreign PID namespace's procfs lacks. */
	if (!mounts)
		mounts = setmntent("/proc/1/mounts", "re");
	if (!mounts && errno == EMFILE)
		return error_set(err, errno, "cannot read /proc/mounts: %m");
	while (mounts && !found && getmntent_r(mounts, &entry, line, sizeof(line)))
		found = strcmp(entry.mnt_type, "cgroup2") == 0;
	if (mounts)
		endmntent(mounts);
	if (!found)
		return error_hint(err, error_set(err, ENOENT, "cgroup v2 is not mounted"),
				  "mount it, such as with: mount -t cgroup2 none /sys/fs/cgroup");
	*mount = strdup(entry.mnt_dir);
	return *mount ? 0 : error_no_memory(err);
}

bool cgroup_contains(const char *ancestor, const char *path)
{
	size_t length = strcmp(ancestor, "/") == 0 ? 0 : strlen(ancestor);

	return strncmp(ancestor, path, length) == 0 && (path[length] == '/' || !path[length]);
}

static const char *path_below(const char *mount, const char *folder)
{
	return folder[strlen(mount)] ? folder + strlen(mount) : "/";
}

int cgroup_resolve(const char *name, struct cgroup_ref *cgroup, struct coretally_error *err)
{
	autofree char *mount = NULL, *typed = NULL, *folder = NULL;
	struct stat status;
	char *path;
	int ret = cgroup_mount_point(&mount, err);

	if (ret || !mount)
		return ret;
	if (asprintf(&typed, "%s/%s", cgroup_contains(mount, name) ? "" : mount, name) < 0)
		return error_no_memory(err);
	folder = realpath(typed, NULL);
	if (!folder || !cgroup_contains(mount, folder) || stat(folder, &status) ||
	    !S_ISDIR(status.st_mode))
		return error_hint(err, error_set(err, ENOENT, "there is no cgroup '%.500s'", name),
				  "name a folder under %s", mount);
	path = strdup(path_below(mount, folder));
	if (!path)
		return error_no_memory(err);
	*cgroup = (struct cgroup_ref){ status.st_ino, path, take_ptr(folder) };
	return 0;
}

void cgroup_ref_clear(struct cgroup_ref *cgroup)
{
	free(cgroup->path);
	free(cgroup->folder);
	*cgroup = (struct cgroup_ref){ 0 };
}

int cgroup_walk(const char *mount, int (*visit)(uint64_t id, const char *path, void *ctx),
		void *ctx)
{
	char *roots[] = { (char *)mount, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
	FTSENT *entry;
	int ret = 0;

	if (!walk)
		return -errno;
	while (!ret && (entry = fts_read(walk))) {
		if (entry->fts_info == FTS_D)
			ret = visit(entry->fts_ino, path_below(mount, entry->fts_path), ctx);
		else if (entry->fts_info == FTS_DNR &&
			 (entry->fts_errno == EMFILE || entry->fts_errno == ENOMEM))
			ret = -entry->fts_errno;
	}
	fts_close(walk);
	return ret;
}
