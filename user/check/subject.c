// SPDX-License-Identifier: MIT
#include "check/subject.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/child.h"

/* The work is cut up by sleeps, so that its count is the sum of many time slices. */
#define SLICES 50
#define PAGES_PER_SLICE 20
#define SLEEP_US 100

/* In assembly, so that no compiler can change its length. Fused pairs still retire as two. */
static void run_instructions(uint64_t count)
{
	uint64_t turns = count / 2;

#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
#error "no loop of known length for this architecture"
#endif
}

static _Noreturn void work(int cpu)
{
	size_t page_size = (size_t)getpagesize(), size = page_size * SLICES * PAGES_PER_SLICE;
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED || child_pin(0, cpu, NULL))
		_exit(errno);
	madvise(page, size, MADV_NOHUGEPAGE);
	prctl(PR_SET_NAME, "coretally-check");
	raise(SIGSTOP);
	for (int slice = 0; slice < SLICES; slice++) {
		run_instructions(SUBJECT_INSTRUCTIONS / SLICES);
		for (int i = 0; i < PAGES_PER_SLICE; i++, page += page_size)
			*(volatile char *)page = 1;
		usleep(SLEEP_US);
	}
	raise(SIGSTOP);
	_exit(0);
}

/* One that has died is left for child_end() to reap, so that its pid stays ours. */
static int wait_for_stop(pid_t pid, struct coretally_error *err)
{
	siginfo_t info;

	if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WSTOPPED | WEXITED | WNOWAIT)))
		return error_set(err, errno, "cannot wait for the measured process: %m");
	if (info.si_code == CLD_STOPPED)
		return 0;
	if (info.si_code == CLD_EXITED && info.si_status)
		return error_set(err, info.si_status, "the measured process cannot start: %m");
	return error_set(err, ECHILD, "the measured process was ended from outside");
}

pid_t subject_start(int cpu, struct coretally_error *err)
{
	pid_t pid = child_fork(err);
	int ret;

	if (pid < 0)
		return pid;
	if (!pid)
		work(cpu);
	ret = wait_for_stop(pid, err);
	if (ret)
		child_end(&pid);
	return ret ?: pid;
}

int subject_run(pid_t pid, struct coretally_error *err)
{
	kill(pid, SIGCONT);
	return wait_for_stop(pid, err);
}
