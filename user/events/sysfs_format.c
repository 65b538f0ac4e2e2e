// SPDX-License-Identifier: MIT
/* A PMU's format/ folder, which says where each field lies in perf_event_attr. */
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "events/source.h"

static int read_field(const struct pmu *pmu, const char *name, struct field *field,
		      struct coretally_error *err)
{
	autofolder struct folder folder = {};
	autofree char *text = NULL;
	int ret = folder_read_pmu(&folder, pmu, "format", err);

	if (ret)
		return ret;
	name = folder_find(&folder, name);
	if (!name)
		return NOT_FOUND;
	ret = file_read(&text, "%s/format/%s", pmu->path, name);
	if (ret)
		return error_set(err, ret, "cannot read %s/format/%s: %m", pmu->path, name);
	if (field_parse(text, field))
		return error_set(err, EINVAL,
				 "%s/format/%s does not name bits of config to config3", pmu->path,
				 name);
	return 0;
}

int sysfs_find_field(struct resolver *resolver, const struct pmu *pmu, const char *name,
		     struct field *field, struct coretally_error *err)
{
	autofree char *key = NULL;
	struct field *known;
	int ret;

	if (!strchr(name, ':') && !field_parse(name, field))
		return 0;
	key = text_format("%s/%s", pmu->name, name);
	known = key ? table_insert(&resolver->fields, key, strlen(key), NULL) : NULL;
	if (!known)
		return error_no_memory(err);
	ret = known->mask ? 0 : read_field(pmu, name, known, err);
	*field = *known;
	if (ret)
		table_remove(&resolver->fields, known);
	return ret;
}
