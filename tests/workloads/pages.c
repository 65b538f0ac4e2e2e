// SPDX-License-Identifier: MIT
/*
 * pages [CPU:]COUNT...
 *
 * Takes one page fault for each of COUNT pages, on each CPU in turn. Tells its pid.
 */
#include <string.h>

#include "workload.h"

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: pages [CPU:]COUNT...");
	for (int i = 1; i < argc; i++) {
		char *rest = argv[i], *first = strsep(&rest, ":");

		if (rest)
			move_to_cpu(number(first));
		touch_pages(number(rest ? rest : first));
	}
	tell("\"pid\":%d", getpid());
	return 0;
}
