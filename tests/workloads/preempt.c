// SPDX-License-Identifier: MIT
/*
 * preempt rename|exec COUNT
 *
 * On CPU 0, a normal task does that without end, while a real-time one wakes COUNT times to do it
 * once. Where the kernel lets a BPF hook be preempted, the second often finds the first inside one.
 */
#include <string.h>

#include "workload.h"

static void act(const char *what)
{
	pid_t child;

	if (strcmp(what, "rename") == 0) {
		set_name("preempt");
		return;
	}
	child = fork_or_die();
	if (!child) {
		execlp("true", "true", NULL);
		err(127, "true");
	}
	reap(child);
}

int main(int argc, char **argv)
{
	pid_t normal;

	if (argc != 3)
		errx(2, "usage: preempt rename|exec COUNT");
	require_guest("a real-time load");
	move_to_cpu(0);
	normal = fork_or_die();
	while (!normal)
		act(argv[1]);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 90 }))
		err(1, "cannot take a real-time priority");
	for (uint64_t left = number(argv[2]); left; left--) {
		usleep(200 + left % 37);
		act(argv[1]);
	}
	kill(normal, SIGKILL);
	return waitpid(normal, NULL, 0) != normal;
}
