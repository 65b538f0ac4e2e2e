// SPDX-License-Identifier: MIT
/*
 * spin [-c CPU] [-n NAME] [-b BUSY_US -s SLEEP_US] [CPU_MS]
 *
 * Spins until it has used CPU_MS of CPU time, or for ever; with -s, in bursts between sleeps.
 * Tells its pid at the start, and the kernel's account of it at the end.
 */
#include <sys/resource.h>

#include "workload.h"

int main(int argc, char **argv)
{
	uint64_t busy_ns = NS_PER_MS, sleep_us = 0, limit_ns = UINT64_MAX;
	struct rusage usage;
	int option;

	while ((option = getopt(argc, argv, "c:n:b:s:")) != -1) {
		if (option == 'c')
			move_to_cpu(number(optarg));
		else if (option == 'n')
			set_name(optarg);
		else if (option == 'b')
			busy_ns = number(optarg) * NS_PER_US;
		else if (option == 's')
			sleep_us = number(optarg);
		else
			errx(2, "usage: spin [-c CPU] [-n NAME] [-b BUSY_US -s SLEEP_US] [CPU_MS]");
	}
	/* The clock also has what the thread did before its exec. */
	if (optind < argc)
		limit_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + number(argv[optind]) * NS_PER_MS;

	tell("\"pid\":%d", getpid());
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < limit_ns) {
		burn(busy_ns);
		if (sleep_us)
			usleep(sleep_us);
	}
	getrusage(RUSAGE_SELF, &usage);
	tell("\"pid\":%d,\"cpu_ns\":%" PRIu64 ",\"switches\":%ld", getpid(),
	     clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw + usage.ru_nivcsw);
	return 0;
}
