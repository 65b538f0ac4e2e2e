// SPDX-License-Identifier: MIT
#include "run/priority.h"

#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "machine/process.h"

/* Not every kernel throttles real-time tasks, so a loop of ours could stop a CPU for good. */
#define STINT_NS (250 * NS_PER_MS)

static struct {
	bool is_taken, has_warned;
	int former_policy;
	struct sched_param former;
	timer_t stint, rest; /* in the thread's CPU time, and in real time */
	uint64_t stint_began_ns;
} state;

static int go_real_time(void)
{
	state.stint_began_ns = clock_ns(CLOCK_MONOTONIC);
	return sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
				  &(struct sched_param){ .sched_priority = 1 });
}

static void go_back(void)
{
	sched_setscheduler(0, state.former_policy | SCHED_RESET_ON_FORK, &state.former);
}

static void arm(timer_t timer)
{
	timer_settime(timer, 0, &(struct itimerspec){ .it_value = timespec_from_ns(STINT_NS) },
		      NULL);
}

static void on_timer(int signal, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)signal, (void)context;
	if (!state.is_taken)
		return;
	if (info->si_value.sival_ptr == &state.stint &&
	    clock_ns(CLOCK_MONOTONIC) - state.stint_began_ns < 2 * STINT_NS) {
		go_back();
		arm(state.rest);
	} else {
		go_real_time();
		arm(state.stint);
	}
	errno = saved;
}

static int make_timer(clockid_t clock, timer_t *timer)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGRTMIN,
				  .sigev_value.sival_ptr = timer,
				  ._sigev_un._tid = gettid() };

	return timer_create(clock, &event, timer);
}

static int start_timers(void)
{
	const struct sigaction action = { .sa_sigaction = on_timer,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	sigset_t ours;

	if (make_timer(CLOCK_THREAD_CPUTIME_ID, &state.stint))
		return -1;
	if (make_timer(CLOCK_MONOTONIC, &state.rest)) {
		timer_delete(state.stint);
		return -1;
	}
	sigemptyset(&ours);
	sigaddset(&ours, SIGRTMIN);
	sigaction(SIGRTMIN, &action, NULL);
	sigprocmask(SIG_UNBLOCK, &ours, NULL);
	state.is_taken = true;
	arm(state.stint);
	return 0;
}

static const char *explain_refusal(int failure)
{
	if (failure == EAGAIN)
		return "no timer is left to bound it; raise the limit of pending signals (ulimit -i)";
	if (!process_is_capable(CAP_SYS_NICE))
		return "that needs CAP_SYS_NICE, or ulimit -r 1";
	return "this cgroup has no real-time budget (cpu.rt_runtime_us), or a sandbox forbids it";
}

void priority_take(const struct logger *logger)
{
	int failure;

	if (state.is_taken)
		return;
	state.former_policy = sched_getscheduler(0);
	sched_getparam(0, &state.former);
	/* Whoever started us at a real-time priority chose it. */
	if (state.former.sched_priority)
		return;
	failure = go_real_time() ? errno : 0;
	if (!failure && start_timers()) {
		failure = errno;
		go_back();
	}
	if (!failure)
		return;
	if (!state.has_warned)
		log_say(logger, CORETALLY_LOG_WARN,
			"running without real-time priority, so a saturated machine can lose slices: %s",
			explain_refusal(failure));
	state.has_warned = true;
}

void priority_give_up(void)
{
	if (!state.is_taken)
		return;
	state.is_taken = false;
	timer_delete(state.stint);
	timer_delete(state.rest);
	go_back();
}
