// SPDX-License-Identifier: MIT
/*
 * nobody [-c] PATH ARGUMENT...
 *
 * Runs a program as user 65534, even from a folder closed to that user; with -c it keeps CAP_BPF
 * and CAP_PERFMON. The guest's setpriv cannot do this.
 */
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

#include "workload.h"

#define NOBODY 65534

static void keep_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	uint32_t both = CAP_TO_MASK(CAP_BPF) | CAP_TO_MASK(CAP_PERFMON);
	struct __user_cap_data_struct sets[2] = { [CAP_TO_INDEX(CAP_BPF)] = { both, both, both } };

	if (syscall(SYS_capset, &header, sets) ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_BPF, 0, 0) ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0))
		err(1, "cannot keep the capabilities");
}

int main(int argc, char **argv)
{
	bool capable = argc > 1 && !strcmp(argv[1], "-c");
	char **command = argv + 1 + capable;
	int program;

	if (argc < 2 + capable)
		errx(2, "usage: nobody [-c] PATH ARGUMENT...");
	program = open(*command, O_PATH | O_CLOEXEC);
	if (program < 0 || prctl(PR_SET_KEEPCAPS, capable) || setgroups(0, NULL) ||
	    setgid(NOBODY) || setuid(NOBODY))
		err(1, "cannot run %s as nobody", *command);
	if (capable)
		keep_capabilities();
	die_with_parent();
	fexecve(program, command, environ);
	err(127, "%s", *command);
}
