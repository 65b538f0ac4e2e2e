/* SPDX-License-Identifier: MIT */
/* Variables that release what they hold when they leave scope. */
#pragma once

#include <pthread.h>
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

static inline void unlock_mutex(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Locks a mutex until the end of the scope, as the kernel's guard() does. */
#define guard(mutex)                                                               \
	pthread_mutex_t *guarded_ __attribute__((cleanup(unlock_mutex), unused)) = \
		(pthread_mutex_lock(mutex), mutex)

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
