// SPDX-License-Identifier: MIT
/*
 * pertask COMMAND...
 *
 * Counts the user instructions of a command's first thread on each core PMU, from exec to exit.
 */
#include <signal.h>

#include "oracle.h"

int main(int argc, char **argv)
{
	struct oracle oracle;
	pid_t child;

	if (argc < 2)
		errx(2, "usage: pertask COMMAND...");
	child = fork_or_die();
	if (!child) {
		raise(SIGSTOP);
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	waitpid(child, NULL, WUNTRACED);
	oracle_open(&oracle, child, true);
	kill(child, SIGCONT);
	reap(child);
	oracle_tell(&oracle, child);
	return 0;
}
