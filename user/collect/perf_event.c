// SPDX-License-Identifier: MIT
#include "collect/perf_event.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "machine/process.h"

static int open_once(union event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	long fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd,
			  flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_open(const union event_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	bool is_generic =
		attr->perf.type == PERF_TYPE_HARDWARE || attr->perf.type == PERF_TYPE_HW_CACHE;
	union event_attr copy = *attr;
	int fd = open_once(&copy, pid, cpu, group_fd, flags);

	/* Arm before Linux 6.6: there the CPU picks the PMU. */
	if (fd == -ENOENT && cpu >= 0 && is_generic && attr->perf.config >> PERF_PMU_TYPE_SHIFT) {
		copy.perf.config &= PERF_HW_EVENT_MASK;
		fd = open_once(&copy, pid, cpu, group_fd, flags);
	}
	return fd;
}

bool perf_lacks_event(int code)
{
	return code == -ENOENT || code == -EOPNOTSUPP || code == -EINVAL || code == -ENXIO ||
	       code == -ENODEV || code == -ENOSYS || code == -E2BIG;
}

static int explain_refusal(struct coretally_error *err, int code, const char *what)
{
	int paranoia = process_perf_paranoia();

	if (paranoia > 2 && !process_is_capable(CAP_SYS_ADMIN)) {
		error_set(
			err, code,
			"cannot open %s: kernel.perf_event_paranoid is %d, which needs CAP_SYS_ADMIN",
			what, paranoia);
		return error_hint(err, code, "run as root, or set kernel.perf_event_paranoid=2");
	}
	if (!process_is_capable(CAP_PERFMON) && !process_is_capable(CAP_SYS_ADMIN)) {
		error_set(err, code, "cannot open %s: %m (kernel.perf_event_paranoid is %d)", what,
			  paranoia);
		return error_hint(err, code, "run as root, or with CAP_PERFMON");
	}
	return error_hint(
		err, error_set(err, code, "cannot open %s: %m", what),
		"run it on the host: a container, lockdown or a security module forbids this");
}

int perf_open_error(struct coretally_error *err, int code, const char *name, int cpu)
{
	struct rlimit limit = { 0 };
	char what[512];

	if (cpu >= 0)
		snprintf(what, sizeof(what), "%.400s on CPU %d", name, cpu);
	else
		snprintf(what, sizeof(what), "%.400s", name);
	if (code == -EACCES || code == -EPERM)
		return explain_refusal(err, code, what);
	if (code == -EMFILE) {
		getrlimit(RLIMIT_NOFILE, &limit);
		error_set(err, code, "cannot open %s: the limit of %llu descriptors is reached",
			  what, (unsigned long long)limit.rlim_cur);
		return error_hint(err, code,
				  "raise it with ulimit -n, or count fewer events or CPUs");
	}
	if (perf_lacks_event(code)) {
		error_set(err, code, "%s is not supported on this machine (%m)", what);
		return error_hint(
			err, code,
			"'coretally info' shows its PMUs, and 'coretally list' their events");
	}
	error_set(err, code, "cannot open %s: %m", what);
	if (code == -EBUSY)
		return error_hint(err, code,
				  "another program has that PMU to itself; stop it first");
	return code;
}
