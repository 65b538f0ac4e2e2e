// SPDX-License-Identifier: MIT
#include "base/array.h"

#include <stdlib.h>
#include <string.h>

void *array_append(void *items_pointer, size_t *count, size_t item_size)
{
	char *items;

	memcpy(&items, items_pointer, sizeof(items));
	if (!(*count & (*count - 1))) {
		items = reallocarray(items, *count ? 2 * *count : 1, item_size);
		if (!items)
			return NULL;
		memcpy(items_pointer, &items, sizeof(items));
	}
	return memset(items + (*count)++ * item_size, 0, item_size);
}
