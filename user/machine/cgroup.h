/* SPDX-License-Identifier: MIT */
/* The cgroup v2 hierarchy, as this process has it mounted. */
#pragma once

#include <coretally.h>

struct cgroup_ref {
	uint64_t id;  /* the kernel's, which is its folder's inode number */
	char *path;   /* from the hierarchy's root, such as "/system.slice" */
	char *folder; /* under the mount point */
};

/* The malloc'd mount point. -ENOENT if there is none. */
int cgroup_mount_point(char **mount, struct coretally_error *err);

/* @name is a path from the root, with or without its first slash, or one under the mount point. */
int cgroup_resolve(const char *name, struct cgroup_ref *cgroup, struct coretally_error *err);
void cgroup_ref_clear(struct cgroup_ref *cgroup);

/* Whether @path is @ancestor or lies below it. */
bool cgroup_contains(const char *ancestor, const char *path);

/* Visits every cgroup, parents first; the root's path is "/". A result other than 0 ends the walk.
 */
int cgroup_walk(const char *mount, int (*visit)(uint64_t id, const char *path, void *ctx),
		void *ctx);
