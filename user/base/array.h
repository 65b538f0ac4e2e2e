/* SPDX-License-Identifier: MIT */
/* Arrays that grow. */
#pragma once

#include <errno.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

void *array_append(void *items_pointer, size_t *count, size_t item_size);

/*
 * Adds a zeroed item to the malloc'd array @items, which has @count of them, and returns it, or
 * NULL when out of memory. Capacity follows from the count, so only this may allocate the array.
 */
#define array_push(items, count) \
	((__typeof__(items))array_append(&(items), &(count), sizeof(__typeof__(*(items)))))

/* The same, but it adds a copy of the last argument, and returns 0 or -ENOMEM. */
#define array_add(items, count, ...)                                                  \
	({                                                                            \
		__typeof__(*(items)) item_ = __VA_ARGS__;                             \
		array_push(items, count) ? ((items)[(count)-1] = item_, 0) : -ENOMEM; \
	})
