// SPDX-License-Identifier: MIT
#include "base/folder.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

int folder_read(struct folder *folder, const char *path_format, ...)
{
	va_list args;
	char *path;
	int ret;

	va_start(args, path_format);
	ret = vasprintf(&path, path_format, args);
	va_end(args);
	if (ret < 0)
		return -ENOMEM;
	ret = scandir(path, &folder->entries, is_visible, versionsort);
	folder->count = ret < 0 ? 0 : ret;
	ret = ret < 0 ? -errno : 0;
	free(path);
	return ret;
}

void folder_clear(struct folder *folder)
{
	for (int i = 0; i < folder->count; i++)
		free(folder->entries[i]);
	free(folder->entries);
	*folder = (struct folder){};
}

const char *folder_find(const struct folder *folder, const char *name)
{
	for (int i = 0; i < folder->count; i++)
		if (!strcasecmp(folder_name(folder, i), name))
			return folder_name(folder, i);
	return NULL;
}
