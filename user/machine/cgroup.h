/* SPDX-License-Identifier: MIT */
/* Cgroups, by name and by id. */
#pragma once

#include "machine/hierarchy.h"

#define ANY_HIERARCHY (-1) /* the root's, which has the same id and path in each */

/* Longer paths end in "/...", which stands for all the cgroups below. */
#define MAX_CGROUP_PATH 16384

struct cgroup_ref {
	uint64_t id;  /* the kernel's, which is its folder's inode number */
	char *path;   /* from the hierarchy's root, such as "/system.slice" */
	char *folder; /* under the mount point */
	int hierarchy;
	bool has_perf; /* perf events can count it */
};

/* The default hierarchy's mount point, malloc'd. -ENOENT if there is none. */
int cgroup_mount_point(char **mount, struct coretally_error *err);

/*
 * @name is a folder under any hierarchy's mount point, or a path from a root, with or without its
 * first slash. The latter is looked for in each hierarchy, the default first.
 */
int cgroup_resolve(const char *name, struct cgroup_ref *cgroup, struct coretally_error *err);
void cgroup_ref_clear(struct cgroup_ref *cgroup);

/* Whether @path is @ancestor or lies below it. */
bool cgroup_contains(const char *ancestor, const char *path);

bool cgroup_is_glob(const char *pattern);

/*
 * Whether @pattern, a path or a shell glob, names @path or a cgroup above it. With a leading slash
 * it starts at the root; without one, at any depth.
 */
bool cgroup_matches(const char *pattern, const char *path);

/* The malloc'd path of a child, within MAX_CGROUP_PATH and a little; or NULL. */
char *cgroup_child_path(const char *parent, const char *name);

/* A result other than 0 ends the walk. */
typedef int (*cgroup_visit_fn)(uint64_t id, const char *path, void *ctx);

/* Visits every cgroup, however deep, parents first. The root's path is "/". */
int cgroup_walk(const char *mount, cgroup_visit_fn visit, void *ctx);
