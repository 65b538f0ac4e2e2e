// SPDX-License-Identifier: MIT
/*
 * contain COMMAND...
 *
 * Runs a command as the first process of new PID, cgroup and mount namespaces, with their own
 * /proc and /sys/fs/cgroup, as a container has.
 */
#include <sys/mount.h>

#include "workload.h"

int main(int argc, char **argv)
{
	pid_t first;

	if (argc < 2)
		errx(2, "usage: contain COMMAND...");
	if (unshare(CLONE_NEWPID | CLONE_NEWCGROUP | CLONE_NEWNS) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		err(1, "cannot make the namespaces");
	first = fork_or_die();
	if (!first) {
		if (mount("proc", "/proc", "proc", 0, NULL) ||
		    umount2("/sys/fs/cgroup", MNT_DETACH) ||
		    mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, NULL))
			err(1, "cannot mount the container's file systems");
		execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	}
	reap(first);
	return 0;
}
