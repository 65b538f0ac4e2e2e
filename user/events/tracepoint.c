// SPDX-License-Identifier: MIT
#include "events/tracepoint.h"

#include <fnmatch.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "events/names.h"

static const char *const mounts[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };

/* Lists the systems of tracepoints. If that fails, the first mount point says why. */
static int read_systems(const struct machine *machine, struct folder *systems, const char **mount)
{
	int first_error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		int ret = folder_read(systems, "%s%s/events", machine->root, mounts[i]);

		*mount = mounts[i];
		if (!ret)
			return 0;
		first_error = first_error ?: ret;
	}
	return first_error;
}

static bool is_mounted(const struct machine *machine)
{
	struct statfs fs;

	return !*machine->root && !statfs(mounts[0], &fs) && fs.f_type == TRACEFS_MAGIC;
}

int tracepoint_check_access(const struct machine *machine, struct coretally_error *err)
{
	autofolder struct folder systems = {};
	const char *mount;
	int ret = read_systems(machine, &systems, &mount);

	if (ret == -ENOENT && is_mounted(machine))
		return error_hint(
			err,
			error_set(err, ret,
				  "tracefs is empty, as under kernel lockdown (confidentiality)"),
			"for tracepoints, boot with lockdown=integrity instead");
	if (ret == -ENOENT)
		return error_hint(err, error_set(err, ret, "tracefs is not mounted"),
				  "for tracepoints, run: sudo mount -t tracefs nodev %s",
				  mounts[0]);
	if (ret)
		return error_hint(err, error_set(err, ret, "cannot read %s: %m", mounts[0]),
				  "for tracepoints, run as root or as a user who may read it");
	return 0;
}

/* Finds the file with a tracepoint's id. Only a name in another case costs a search of folders. */
static int find_id(const struct machine *machine, const char *system, const char *event,
		   char **path)
{
	autofolder struct folder systems = {}, events = {};
	const char *mount = mounts[0];

	*path = text_format("%s%s/events/%s/%s/id", machine->root, mount, system, event);
	if (*path && access(*path, F_OK)) {
		free(take_ptr(*path));
		if (read_systems(machine, &systems, &mount))
			return NOT_FOUND;
		system = folder_find(&systems, system);
		if (!system || folder_read(&events, "%s%s/events/%s", machine->root, mount, system))
			return NOT_FOUND;
		event = folder_find(&events, event);
		if (!event)
			return NOT_FOUND;
		*path = text_format("%s%s/events/%s/%s/id", machine->root, mount, system, event);
	}
	return *path ? 0 : -ENOMEM;
}

int tracepoint_encode(struct request *request, const char *name)
{
	const struct machine *machine = request->resolver->machine;
	autofree char *system = strndup(name, strcspn(name, ":")), *path = NULL;
	struct encoding *encoding;
	uint64_t id;
	int ret = system ? find_id(machine, system, name + strlen(system) + 1, &path) : -ENOMEM;

	if (ret)
		return ret == NOT_FOUND ? ret : error_no_memory(request->err);
	ret = file_read_u64(&id, "%s", path);
	if (ret == -ENOTDIR || ret == -ENOENT)
		return NOT_FOUND;
	if (ret)
		return error_hint(request->err,
				  error_set(request->err, ret, "cannot read %s: %m", path),
				  "run as root or as a user who may read it");
	encoding = encoding_add(request->event, tracepoint_pmu(machine), "tracepoint", path);
	if (!encoding)
		return error_no_memory(request->err);
	encoding->attr.perf.config = id;
	return 0;
}

int tracepoint_match(const struct machine *machine, const char *pattern,
		     int (*visit)(const char *name, void *ctx), void *ctx)
{
	autofolder struct folder systems = {};
	const char *mount;
	int ret = 0;

	read_systems(machine, &systems, &mount);
	for (int i = 0; !ret && i < systems.count; i++) {
		const char *system = folder_name(&systems, i);
		autofolder struct folder events = {};

		folder_read(&events, "%s%s/events/%s", machine->root, mount, system);
		for (int j = 0; !ret && j < events.count; j++) {
			const char *event = folder_name(&events, j);
			autofree char *name = text_format("%s:%s", system, event);
			uint64_t id;

			if (!name)
				return -ENOMEM;
			if (!fnmatch(pattern, name, FNM_CASEFOLD) &&
			    !file_read_u64(&id, "%s%s/events/%s/%s/id", machine->root, mount,
					   system, event))
				ret = visit(name, ctx);
		}
	}
	return ret;
}

static int visit_name(const char *text, void *ctx)
{
	const struct name_walk *walk = ctx;
	const struct name name = {
		.name = text,
		.pmu = tracepoint_pmu(walk->resolver->machine),
		.source = "tracepoint",
		.spelling = text,
	};

	return walk->visit(&name, walk->ctx);
}

int tracepoint_walk(const struct name_walk *walk)
{
	return tracepoint_match(walk->resolver->machine, "*", visit_name, (void *)walk);
}
