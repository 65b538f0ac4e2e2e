// SPDX-License-Identifier: MIT
/*
 * bracket PID COMMAND...
 *
 * Borrows the perf descriptors of a coretally that counts one event, runs COMMAND, and ends that
 * coretally. Tells the bounds that read(2) puts on the total that it reported.
 */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>

#include "workload.h"

#define MAX_FDS 1024

static int counters[MAX_FDS], nr_counters;

static void borrow_counters(pid_t pid, int pidfd)
{
	for (int fd = 0; fd < MAX_FDS; fd++) {
		char path[64], target[64] = "";

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
		if (readlink(path, target, sizeof(target) - 1) < 0 || !strstr(target, "perf_event"))
			continue;
		counters[nr_counters] = pidfd_getfd(pidfd, fd, 0);
		if (counters[nr_counters++] < 0)
			err(1, "cannot borrow %s", path);
	}
}

static uint64_t read_counters(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < nr_counters; i++) {
		uint64_t words[8];

		if (read(counters[i], words, sizeof(words)) <= 0)
			err(1, "cannot read a counter");
		sum += words[0];
	}
	return sum;
}

int main(int argc, char **argv)
{
	struct pollfd ended = { .events = POLLIN };
	uint64_t before, after;
	pid_t child;

	if (argc < 3)
		errx(2, "usage: bracket PID COMMAND...");
	ended.fd = pidfd_open((pid_t)number(argv[1]), 0);
	if (ended.fd < 0)
		err(1, "process %s", argv[1]);
	borrow_counters((pid_t)number(argv[1]), ended.fd);

	before = read_counters();
	child = fork_or_die();
	if (!child) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	reap(child);
	after = read_counters();

	if (pidfd_send_signal(ended.fd, SIGTERM, NULL, 0) || poll(&ended, 1, -1) != 1)
		err(1, "cannot end process %s", argv[1]);
	tell("\"at_least\":%" PRIu64 ",\"at_most\":%" PRIu64, after - before, read_counters());
	return 0;
}
