// SPDX-License-Identifier: MIT
#include "machine/liveness.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "machine/process.h"

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL /* from Linux 6.9 */
#endif

/* False if that is unknown: before Linux 6.9, only a process has a pidfd. */
static bool pidfd_says_exited(pid_t id, bool is_process)
{
	autoclose int fd = (int)syscall(SYS_pidfd_open, id, is_process ? 0 : PIDFD_THREAD);

	if (fd < 0 && !is_process)
		fd = (int)syscall(SYS_pidfd_open, id, 0);
	return fd >= 0 && poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}

/* A first thread that leaves before the others shows only here. */
static bool procfs_says_exited(pid_t id, bool is_process)
{
	struct process_stat task;

	return process_ids_are_ours() && process_stat(id, &task) == 0 &&
	       (task.state == 'Z' || task.state == 'X') && (!is_process || task.nr_threads <= 1);
}

bool liveness_exists(pid_t id)
{
	return id > 0 && (kill(id, 0) == 0 || errno != ESRCH);
}

int liveness_check_process(pid_t pid, struct coretally_error *err)
{
	if (!liveness_exists(pid))
		return error_hint(
			err, error_set(err, ESRCH, "there is no process %d", pid),
			"check the pid; 'coretally query' knows of processes that have exited");
	/* Only the first thread has its process's id. */
	if (syscall(SYS_tgkill, pid, pid, 0) && errno == ESRCH)
		return error_hint(err, error_set(err, ESRCH, "%d is a thread, not a process", pid),
				  "name it as a thread (-t), or name its process");
	return 0;
}

bool liveness_any(const pid_t *ids, size_t count, bool are_processes)
{
	for (size_t i = 0; i < count; i++)
		if (liveness_exists(ids[i]) && !pidfd_says_exited(ids[i], are_processes) &&
		    !procfs_says_exited(ids[i], are_processes))
			return true;
	return false;
}
