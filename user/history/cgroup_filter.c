// SPDX-License-Identifier: MIT
#include "history/cgroup_filter.h"

#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"

/* The cgroup may be long gone, so its path is tidied and not looked up. */
static char *tidy_path(const char *name, const char *mount)
{
	char *path = calloc(strlen(name) + 2, 1);
	size_t length = 1;

	if (!path)
		return NULL;
	path[0] = '/';
	for (name += mount && cgroup_contains(mount, name) ? strlen(mount) : 0; *name; name++)
		if (*name != '/' || path[length - 1] != '/')
			path[length++] = *name;
	if (length > 1 && path[length - 1] == '/')
		path[length - 1] = '\0';
	return path;
}

static int add_reading(struct cgroup_name *name, const char *stem, const char *suffix)
{
	if (asprintf(&name->readings[name->nr_readings], "%s%s", stem, suffix) < 0)
		return -ENOMEM;
	name->best = ++name->nr_readings;
	return 0;
}

static int add_readings(struct cgroup_name *name, const char *mount)
{
	static const char *const suffixes[MAX_READINGS - 1] = { ".service", "", ".scope",
								".slice" };
	autofree char *path = tidy_path(name->typed, mount);
	int ret;

	if (!path)
		return -ENOMEM;
	if (*name->typed == '/')
		return add_reading(name, path, "");
	/* As a path from the root, '*.scope' would stop at /init.scope. */
	if (cgroup_is_glob(path))
		return add_reading(name, path + 1, "");
	ret = add_reading(name, path, "");
	for (size_t i = 0; !ret && i < ARRAY_SIZE(suffixes); i++)
		ret = add_reading(name, path + 1, suffixes[i]);
	return ret;
}

int cgroup_filter_init(struct cgroup_filter *filter, char *const *names, size_t count,
		       struct coretally_error *err)
{
	autofree char *mount = NULL;
	int ret;

	filter->names = calloc(count + 1, sizeof(*filter->names));
	filter->patterns = calloc(count + 1, sizeof(*filter->patterns));
	if (!filter->names || !filter->patterns)
		return error_no_memory(err);
	filter->count = count;
	if (count)
		cgroup_mount_point(&mount, NULL);
	for (size_t i = 0; i < count; i++) {
		filter->names[i].typed = names[i];
		if (add_readings(&filter->names[i], mount))
			return error_no_memory(err);
		filter->patterns[i] = filter->names[i].readings[0];
	}
	ret = mount ? cgroup_walk(mount, cgroup_filter_see, filter) : 0;
	return ret ? error_set(err, ret, "cannot list the cgroups under %s: %m", mount) : 0;
}

void cgroup_filter_clear(struct cgroup_filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		for (size_t j = 0; j < filter->names[i].nr_readings; j++)
			free(filter->names[i].readings[j]);
	free(filter->names);
	free(filter->patterns);
	*filter = (struct cgroup_filter){ 0 };
}

bool cgroup_filter_needs_history(const struct cgroup_filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		if (filter->names[i].best || cgroup_is_glob(filter->patterns[i]))
			return true;
	return false;
}

int cgroup_filter_see(uint64_t id, const char *path, void *ctx)
{
	struct cgroup_filter *filter = ctx;

	(void)id;
	for (size_t i = 0; i < filter->count; i++) {
		struct cgroup_name *name = &filter->names[i];

		for (size_t j = 0; j < name->best; j++) {
			if (cgroup_matches(name->readings[j], path)) {
				filter->patterns[i] = name->readings[j];
				name->best = j;
			}
		}
	}
	return 0;
}

void cgroup_filter_note(struct cgroup_filter *filter, const struct history_item *item)
{
	const char *path = item->kind == ITEM_CREDIT ? item->credit.owner->cgroup : NULL;

	for (size_t i = 0; path && i < filter->count; i++)
		if (!filter->names[i].ran)
			filter->names[i].ran = cgroup_matches(filter->patterns[i], path);
}
