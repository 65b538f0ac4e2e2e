// SPDX-License-Identifier: MIT
/*
 * storm [-j AT_ONCE] [-p PAGES] [-b BUSY_US] COUNT
 *
 * Forks COUNT children, which take the name storm-child, touch pages, spin and exit.
 * Tells their pids.
 */
#include "workload.h"

static void tell_children(const pid_t *children, uint64_t count)
{
	size_t size;
	char *list;
	FILE *stream = open_memstream(&list, &size);

	if (!stream)
		err(1, "open_memstream");
	for (uint64_t i = 0; i < count; i++)
		fprintf(stream, "%s%d", i ? "," : "", children[i]);
	fclose(stream);
	tell("\"pid\":%d,\"children\":[%s]", getpid(), list);
	free(list);
}

int main(int argc, char **argv)
{
	uint64_t at_once = 8, pages = 0, busy_us = 0, count;
	pid_t *children;
	int option;

	while ((option = getopt(argc, argv, "j:p:b:")) != -1) {
		if (option == 'j')
			at_once = number(optarg);
		else if (option == 'p')
			pages = number(optarg);
		else if (option == 'b')
			busy_us = number(optarg);
		else
			return 2;
	}
	if (optind != argc - 1 || !at_once)
		errx(2, "usage: storm [-j AT_ONCE] [-p PAGES] [-b BUSY_US] COUNT");
	count = number(argv[optind]);
	require_room_for(count);
	children = calloc(count + 1, sizeof(*children));
	if (!children)
		err(1, "calloc");

	for (uint64_t i = 0; i < count + at_once; i++) {
		if (i >= at_once)
			reap(children[i - at_once]);
		if (i >= count)
			continue;
		children[i] = fork_or_die();
		if (!children[i]) {
			set_name("storm-child");
			touch_pages(pages);
			burn(busy_us * NS_PER_US);
			_exit(0);
		}
	}
	tell_children(children, count);
	free(children);
	return 0;
}
