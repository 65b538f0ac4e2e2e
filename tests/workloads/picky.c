// SPDX-License-Identifier: MIT
/*
 * picky CPU MS
 *
 * For MS of wall time, runs user instructions while on CPU, and has the kernel clear memory while
 * on any other: a task that gains much from one core type. Tells the CPU that it ended on.
 */
#include <fcntl.h>

#include "loop.h"
#include "workload.h"

int main(int argc, char **argv)
{
	static char zeros[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	uint64_t end;

	if (argc != 3 || fd < 0)
		errx(2, "usage: picky CPU MS");
	end = clock_ns(CLOCK_MONOTONIC) + number(argv[2]) * NS_PER_MS;
	while (clock_ns(CLOCK_MONOTONIC) < end) {
		if (sched_getcpu() == (int)number(argv[1]))
			run_instructions(100000);
		else if (read(fd, zeros, sizeof(zeros)) < 0)
			err(1, "/dev/zero");
	}
	tell("\"likes\":%s,\"cpu\":%d", argv[1], sched_getcpu());
	return 0;
}
