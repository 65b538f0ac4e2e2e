// SPDX-License-Identifier: MIT
#include "history/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cleanup.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int nr_holders;
static atomic_bool is_stale;
static struct sigaction earlier;

/* Only a shared mapping can be doubled. The program's own pages are private. */
static bool is_shared(void *page, size_t size)
{
	void *twin = mremap(page, 0, size, MREMAP_MAYMOVE);

	return twin != MAP_FAILED && munmap(twin, size) == 0;
}

/* Zeros stand in for the missing page, so that SQLite returns and its result can be refused. */
static void on_bus_error(int signal, siginfo_t *info, void *context)
{
	size_t size = (size_t)getpagesize();
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % size;
	int saved = errno;

	(void)context;
	if (info->si_code == BUS_ADRERR && is_shared(page, size) &&
	    mmap(page, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != MAP_FAILED) {
		is_stale = true;
	} else {
		sigaction(signal, &earlier, NULL);
		raise(signal);
	}
	errno = saved;
}

void mapping_hold(void)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	guard(&lock);
	if (!nr_holders++)
		sigaction(SIGBUS, &action, &earlier);
}

void mapping_release(void)
{
	guard(&lock);
	if (!--nr_holders) {
		sigaction(SIGBUS, &earlier, NULL);
		is_stale = false;
	}
}

void mapping_invalidate(void)
{
	is_stale = true;
}

bool mapping_is_stale(void)
{
	return is_stale;
}
