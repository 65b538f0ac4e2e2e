/* SPDX-License-Identifier: MIT */
/* The names in a folder. */
#pragma once

#include <dirent.h>

#include "base/error.h"

struct folder {
	struct dirent **entries; /* in order, less those that start with a dot */
	int count;
};

printf_like(2) int folder_read(struct folder *folder, const char *path_format, ...);
void folder_clear(struct folder *folder);
#define autofolder __attribute__((cleanup(folder_clear)))

static inline const char *folder_name(const struct folder *folder, int index)
{
	return folder->entries[index]->d_name;
}

/* The folder's own spelling of @name, or NULL. */
const char *folder_find(const struct folder *folder, const char *name);
