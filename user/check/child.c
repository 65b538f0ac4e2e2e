// SPDX-License-Identifier: MIT
#include "check/child.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cpuset.h"

pid_t child_fork(struct coretally_error *err)
{
	pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		return error_set(err, errno, "cannot start a process to measure: %m");
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	/* Out of reach of the shell's job control, which would stop and continue it. */
	setpgid(0, 0);
	return 0;
}

int child_pin(pid_t pid, int cpu, struct coretally_error *err)
{
	struct cpuset only = { 0 };

	cpuset_add(&only, cpu);
	if (sched_setaffinity(pid, sizeof(only), (cpu_set_t *)&only))
		return error_set(err, errno, "cannot run on CPU %d: %m", cpu);
	return 0;
}

void child_end(const pid_t *pid)
{
	if (*pid <= 0)
		return;
	kill(*pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(*pid, NULL, 0));
}
