// SPDX-License-Identifier: MIT
/*
 * crowd SLEEPING WAKING PERIOD_MS
 *
 * Starts threads that sleep for ever, and threads that each do a little work every PERIOD_MS.
 * Tells its pid once all exist, and runs until it is killed.
 */
#include <pthread.h>

#include "loop.h"
#include "workload.h"

#define STACK_BYTES (128 << 10)
#define WORK_INSTRUCTIONS 20000

static uint64_t period_ms;

static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

static void *work_and_sleep(void *unused)
{
	do
		run_instructions(WORK_INSTRUCTIONS);
	while (usleep((useconds_t)(period_ms * 1000)) == 0);
	return unused;
}

static void start_threads(uint64_t count, void *(*body)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	for (uint64_t i = 0; i < count; i++)
		if (pthread_create(&thread, &attr, body, NULL))
			errx(1, "cannot start thread %" PRIu64, i);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: crowd SLEEPING WAKING PERIOD_MS");
	require_room_for(number(argv[1]) + number(argv[2]));
	period_ms = number(argv[3]);
	start_threads(number(argv[1]), sleep_for_ever);
	start_threads(number(argv[2]), work_and_sleep);
	tell("\"pid\":%d", getpid());
	pause();
	return 0;
}
