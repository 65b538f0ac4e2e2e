// SPDX-License-Identifier: MIT
/*
 * threads [-p PAGES] [-y YIELDS] [-w] [-s] COUNT
 *
 * Starts COUNT threads named worker, and tells its pid once all exist. Each then touches pages,
 * yields, and exits; with -w it sleeps instead, until the process is killed. With -s it tells the
 * kernel's count of their switches at the end, which lacks the last one of each.
 */
#include <pthread.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "workload.h"

#define STACK_BYTES (256 << 10)

static pthread_barrier_t all_started;
static uint64_t pages, yields;
static bool stay;

static void *work(void *unused)
{
	set_name("worker");
	pthread_barrier_wait(&all_started);
	touch_pages(pages);
	for (uint64_t i = 0; i < yields; i++)
		sched_yield();
	if (stay)
		pause();
	return unused;
}

static long switches_of(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void tell_switches_of_others(void)
{
	long all = switches_of(RUSAGE_SELF);

	tell("\"switches\":%ld", all - switches_of(RUSAGE_THREAD));
}

int main(int argc, char **argv)
{
	bool with_switches = false;
	pthread_attr_t attr;
	pthread_t *threads;
	uint64_t count;
	int option;

	while ((option = getopt(argc, argv, "p:y:ws")) != -1) {
		if (option == 'p')
			pages = number(optarg);
		else if (option == 'y')
			yields = number(optarg);
		else if (option == 'w')
			stay = true;
		else if (option == 's')
			with_switches = true;
		else
			return 2;
	}
	if (optind != argc - 1)
		errx(2, "usage: threads [-p PAGES] [-y YIELDS] [-w] [-s] COUNT");
	count = number(argv[optind]);
	require_room_for(count);
	threads = calloc(count + 1, sizeof(*threads));
	if (!threads)
		err(1, "calloc");

	pthread_barrier_init(&all_started, NULL, count + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	for (uint64_t i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attr, work, NULL))
			errx(1, "cannot start thread %" PRIu64, i);
	tell("\"pid\":%d", getpid());
	pthread_barrier_wait(&all_started);
	for (uint64_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	if (with_switches)
		tell_switches_of_others();
	return 0;
}
