// SPDX-License-Identifier: MIT
/*
 * loop [-s] [CPU:]INSTRUCTIONS...
 *
 * Runs each share in turn, on its CPU. With -s, it also counts itself on each core PMU.
 */
#include "loop.h"
#include "oracle.h"

int main(int argc, char **argv)
{
	bool count_self = argc > 1 && !strcmp(argv[1], "-s");
	struct oracle oracle = { 0 };

	if (argc < 2 + count_self)
		errx(2, "usage: loop [-s] [CPU:]INSTRUCTIONS...");
	if (count_self)
		oracle_open(&oracle, 0, false);
	for (int i = 1 + count_self; i < argc; i++) {
		char *rest = argv[i], *first = strsep(&rest, ":");

		if (rest)
			move_to_cpu(number(first));
		run_instructions(number(rest ? rest : first));
	}
	if (count_self)
		oracle_tell(&oracle, getpid());
	return 0;
}
