// SPDX-License-Identifier: MIT
/*
 * bare EVENTS -- COMMAND...
 *
 * Runs bare.bpf.c with EVENTS, as one group on CPU 0, for as long as COMMAND does.
 */
#include <bpf/bpf.h>
#include <coretally.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "bare.skel.h"
#include "tests/workloads/workload.h"

#define MAX_EVENTS 8

struct group {
	int fds[MAX_EVENTS];
	__u32 count;
};

static int open_event(const struct coretally_encoding *encoding, void *ctx)
{
	struct group *group = ctx;

	if (group->count == MAX_EVENTS)
		errx(2, "too many events");
	group->fds[group->count] = (int)syscall(SYS_perf_event_open, encoding->attr, -1, 0,
						group->count ? group->fds[0] : -1, 0);
	if (group->fds[group->count++] < 0)
		err(1, "cannot open %s", encoding->event);
	return 0;
}

int main(int argc, char **argv)
{
	struct bare_bpf *bare = bare_bpf__open();
	struct coretally_catalog *catalog;
	struct coretally_error error;
	struct group group = { 0 };
	pid_t command;

	if (argc < 4 || !bare)
		errx(2, "usage: bare EVENTS -- COMMAND...");
	if (coretally_catalog_open(&catalog, NULL, &error) ||
	    coretally_catalog_encode(catalog, argv[1], open_event, &group, &error))
		errx(1, "%s", error.message);
	bare->rodata->nr_events = group.count;
	if (bare_bpf__load(bare))
		err(1, "cannot load the program");
	for (__u32 i = 0; i < group.count; i++)
		if (bpf_map_update_elem(bpf_map__fd(bare->maps.counters), &i, &group.fds[i],
					BPF_ANY))
			err(1, "cannot fill the array");
	if (bare_bpf__attach(bare))
		err(1, "cannot attach the program");
	command = fork_or_die();
	if (!command) {
		execvp(argv[3], argv + 3);
		err(1, "%s", argv[3]);
	}
	reap(command);
	bare_bpf__destroy(bare);
	coretally_catalog_close(catalog);
	return 0;
}
