// SPDX-License-Identifier: MIT
/* A PMU's events/ folder, which gives names to sets of terms. */
#include <math.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "events/names.h"
#include "events/source.h"
#include "events/vendor/vendor.h"

static bool is_attribute(const char *name)
{
	const char *suffix = strrchr(name, '.') ?: "";

	return !strcmp(suffix, ".scale") || !strcmp(suffix, ".unit") ||
	       !strcmp(suffix, ".snapshot") || !strcmp(suffix, ".per-pkg");
}

/* Leaves @text NULL if the alias has no such attribute. */
static int read_attribute(char **text, const char *path, const char *suffix,
			  struct coretally_error *err)
{
	int ret = file_read(text, "%s%s", path, suffix);

	if (!ret || (ret == -ENOENT && *suffix))
		return 0;
	return error_set(err, ret, "cannot read %s%s: %m", path, suffix);
}

static int read_alias(const struct pmu *pmu, const char *name, struct definition *definition,
		      struct coretally_error *err)
{
	autofree char *scale = NULL, *snapshot = NULL, *per_package = NULL;
	char *path = text_format("%s/events/%s", pmu->path, name);
	const char *end = "";
	int ret;

	*definition = (struct definition){ .source = "sysfs", .origin = path, .scale = 1 };
	if (!path)
		return error_no_memory(err);
	ret = read_attribute(&definition->terms, path, "", err);
	ret = ret ?: read_attribute(&definition->unit, path, ".unit", err);
	ret = ret ?: read_attribute(&scale, path, ".scale", err);
	ret = ret ?: read_attribute(&snapshot, path, ".snapshot", err);
	ret = ret ?: read_attribute(&per_package, path, ".per-pkg", err);
	if (ret)
		return ret;
	definition->is_snapshot = snapshot && strcmp(snapshot, "0") != 0;
	definition->per_package = per_package && strcmp(per_package, "0") != 0;
	if (scale)
		definition->scale = number_parse_real(scale, &end);
	if (*end || !isnormal(definition->scale))
		return error_set(err, EINVAL, "%s.scale does not hold a number", path);
	return 0;
}

int sysfs_find_alias(const struct pmu *pmu, const char *name, struct definition *definition,
		     struct coretally_error *err)
{
	autofolder struct folder folder = {};
	int ret = folder_read_pmu(&folder, pmu, "events", err);

	if (ret)
		return ret;
	name = folder_find(&folder, name);
	return name && !is_attribute(name) ? read_alias(pmu, name, definition, err) : NOT_FOUND;
}

int sysfs_walk(const struct name_walk *walk, const struct pmu *pmu)
{
	autofolder struct folder folder = {};
	int ret = folder_read_pmu(&folder, pmu, "events", walk->err);

	for (int i = 0; !ret && i < folder.count; i++) {
		autodefinition struct definition definition = {};
		struct name name = { .name = folder_name(&folder, i),
				     .pmu = pmu,
				     .source = "sysfs" };
		struct generic generic;

		/* A generic name hides the alias that is spelled like it. */
		if (is_attribute(name.name) || (pmu->is_core && generic_find(name.name, &generic)))
			continue;
		ret = read_alias(pmu, name.name, &definition, walk->err);
		name.description =
			vendor_describe(walk->resolver, pmu, name.name) ?: definition.terms;
		name.unit = definition.unit;
		ret = ret ?: walk->visit(&name, walk->ctx);
	}
	return ret;
}
