// SPDX-License-Identifier: MIT
#include "history/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "history/migrations.h"

void make_parent_folders(const char *path)
{
	autofree char *copy = strdup(path);

	for (char *slash = copy; slash && *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (slash[strspn(slash + 1, "/") + 1] && mkdir(copy, 0755) == 0)
			chmod(copy, 0755);
		*slash = '/';
	}
}

static bool holds_only_history(const char *path)
{
	DIR *folder = opendir(path);
	bool only = folder;

	for (const struct dirent *entry; only && (entry = readdir(folder));)
		only = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
		       strncmp(entry->d_name, HISTORY_FILE, strlen(HISTORY_FILE)) == 0;
	if (folder)
		closedir(folder);
	return only;
}

/* A folder that has other uses keeps its mode: our files in it are private all the same. */
static int make_private(int fd, const char *path, struct coretally_error *err)
{
	struct stat status;
	struct statvfs disk;

	if (fstat(fd, &status))
		return error_set(err, errno, "cannot examine %s: %m", path);
	if (!(status.st_mode & 077) ||
	    (!(status.st_mode & S_ISVTX) && holds_only_history(path) && fchmod(fd, 0700) == 0))
		return 0;
	if (!(status.st_mode & S_IWOTH) || (fstatvfs(fd, &disk) == 0 && (disk.f_flag & ST_RDONLY)))
		return 0;
	return error_hint(err,
			  error_set(err, EPERM, "anyone can write to the state folder %s", path),
			  "give --state a folder of its own, such as %s/coretally", path);
}

int state_folder_claim(const char *path, struct coretally_error *err)
{
	autoclose int fd = -1;

	make_parent_folders(path);
	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_hint(err,
				  error_set(err, errno, "cannot use the state folder %s: %m", path),
				  "give --state a folder that serve can write to");
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_hint(
			err, error_set(err, EBUSY, "another serve uses the state folder %s", path),
			"stop that one, or give this one another --state");
	return make_private(fd, path, err) ?: take_fd(&fd);
}
