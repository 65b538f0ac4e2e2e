/* SPDX-License-Identifier: MIT */
/* Variables that release what they hold when they leave scope. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

#define autofree __attribute__((cleanup(free_pointee)))
#define autoclose __attribute__((cleanup(close_fd)))

/* Hands a pointer on, and leaves NULL for the cleanup to find. */
#define take_ptr(variable)                                \
	({                                                \
		__typeof__(variable) taken_ = (variable); \
		(variable) = NULL;                        \
		taken_;                                   \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
