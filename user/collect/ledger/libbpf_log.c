// SPDX-License-Identifier: MIT
#include "collect/ledger/libbpf_log.h"

#include <bpf/libbpf.h>
#include <pthread.h>

#include "base/cleanup.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(libbpf_print_fn_t) hosts_callback;
static __thread const struct logger *borrower;

__attribute__((format(printf, 2, 0))) static int route(enum libbpf_print_level level,
						       const char *format, va_list args)
{
	libbpf_print_fn_t forward = hosts_callback;
	autofree char *message = NULL;
	int length;

	if (!borrower)
		return forward ? forward(level, format, args) : 0;
	if (level == LIBBPF_DEBUG || !borrower->fn)
		return 0;
	length = vasprintf(&message, format, args);
	if (length < 0) {
		message = NULL;
		return 0;
	}
	if (length && message[length - 1] == '\n')
		message[length - 1] = '\0';
	borrower->fn(CORETALLY_LOG_DEBUG, message, borrower->ctx);
	return length;
}

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/* A child must not inherit the lock from a thread that it does not have. */
static void guard_forks(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

/* The lock also covers libbpf's cache of kernel features, which loads fill without one. */
void libbpf_log_borrow(const struct logger *logger)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, guard_forks);
	take_lock();
	borrower = logger;
	hosts_callback = libbpf_set_print(route);
}

void libbpf_log_return(void)
{
	libbpf_set_print(hosts_callback);
	borrower = NULL;
	drop_lock();
}
