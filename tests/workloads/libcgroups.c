// SPDX-License-Identifier: MIT
/*
 * libcgroups OTHER OWN
 *
 * Runs in cgroup OWN. Makes that a target of a session that has so far counted only OTHER, and
 * checks that its children are counted from then on.
 */
#include "library.h"

#define CHILDREN 5
#define PAGES 2000

static void run_children(void)
{
	for (int i = 0; i < CHILDREN; i++) {
		pid_t child = fork_or_die();

		if (!child) {
			touch_pages(PAGES);
			_exit(0);
		}
		reap(child);
	}
}

int main(int argc, char **argv)
{
	struct coretally_target *other, *own;
	struct coretally_session *session;

	if (argc != 3)
		errx(2, "usage: libcgroups OTHER OWN");
	backend = CORETALLY_BACKEND_BPF;
	session = start_session(FAULTS, CORETALLY_BY_PROCESS);
	other = add(session, .kind = CORETALLY_TARGET_CGROUP, .cgroup = argv[1]);
	run_children();
	own = add(session, .kind = CORETALLY_TARGET_CGROUP, .cgroup = argv[2]);
	run_children();
	check_between(total_of(session, own, FAULTS), CHILDREN * PAGES,
		      CHILDREN * (PAGES + STRAY_FAULTS));
	check_between(total_of(session, other, FAULTS), 0, 0);
	coretally_session_close(session);
	return 0;
}
