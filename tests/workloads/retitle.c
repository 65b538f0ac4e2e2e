// SPDX-License-Identifier: MIT
/*
 * retitle PAGES [ARGUMENT]...
 *
 * For each line of its input, takes that line for its title, as setproctitle() does, then takes
 * PAGES page faults and tells its pid. An empty line leaves the title. The arguments make room.
 */
#include <string.h>

#include "workload.h"

int main(int argc, char **argv)
{
	size_t room = (size_t)(strchr(argv[argc - 1], '\0') - argv[0]);
	char line[256];
	uint64_t pages;

	if (argc < 2)
		errx(2, "usage: retitle PAGES [ARGUMENT]...");
	pages = number(argv[1]);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (*line)
			strncpy(argv[0], line, room);
		touch_pages(pages);
		tell("\"pid\":%d", getpid());
	}
	return 0;
}
