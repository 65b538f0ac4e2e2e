// SPDX-License-Identifier: MIT
#include "stat/run.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/clock.h"
#include "options/messages.h"
#include "run/signals.h"
#include "stat/sessions.h"
#include "stat/cputime.h"
#include "stat/aggr.h"
#include "machine/liveness.h"

#define NEVER UINT64_MAX
/* Asking now and then takes no descriptor for each task, as waiting on pidfds would. */
#define LIVENESS_NS (50 * NS_PER_MS)
/* A suspend spoils what was counted since the last collection. */
#define COLLECTION_NS (10 * NS_PER_SEC)

struct run {
	struct stat_job *job;
	const struct stat_flags *flags;
	struct workload workload;
	struct stat_sessions counters;
	struct stat_cputime cputime;
	struct stat_counts *total;
	uint64_t start_ns, last_ns; /* of counting, and of the last reading */
	uint64_t collection_due_ns;
	uint64_t intervals;
	bool over;	/* nothing is left to count, or we were told to stop */
	bool abandoned; /* the command is not to be waited for */
};

static uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Reads what was counted up to @time_ns, and prints it if there are intervals. */
static int take_reading(struct run *run, uint64_t time_ns, struct coretally_error *err)
{
	const struct stat_flags *flags = run->flags;
	struct stat_counts counts;
	int ret, failed;

	stat_counts_init(&counts, &run->job->plan);
	counts.elapsed_ns = time_ns - run->last_ns;
	run->last_ns = time_ns;
	run->collection_due_ns = time_ns + COLLECTION_NS;
	ret = stat_sessions_read(&run->counters, &counts, err);
	stat_cputime_update(&run->cputime, run->counters.enabled);
	failed = stat_cputime_deliver(&run->cputime, &counts);
	if (!failed && (!flags->interval_ms || flags->summary))
		failed = stat_counts_add_interval(run->total, &counts);
	if (!ret && !failed && flags->interval_ms)
		failed = stat_aggrs_add_idle_tasks(&counts) ||
			 stat_report_interval(&run->job->report, &counts, time_ns - run->start_ns);
	stat_counts_clear(&counts);
	/* Nobody reads any more. */
	run->over |= ferror(run->job->report.writer.out);
	return !ret && failed ? error_no_memory(err) : ret;
}

static int set_enabled(struct run *run, bool enabled, struct coretally_error *err)
{
	stat_cputime_update(&run->cputime, run->counters.enabled);
	return stat_sessions_enable(&run->counters, enabled, err);
}

/* perf's words, which scripts wait for. */
static void announce(const struct run *run, bool enabled)
{
	if (!run->flags->quiet)
		fputs(enabled ? "Events enabled\n" : "Events disabled\n", stderr);
}

static int obey(struct run *run, struct coretally_error *err)
{
	struct stat_control *control = &run->job->control;
	enum control_order order = stat_control_read(control);
	int ret = 0;

	if (order == CONTROL_NONE)
		return 0;
	if (order == CONTROL_UNKNOWN) {
		report_note("--control: '%s' is ignored; it takes enable, disable and ping",
			    control->word);
	} else if (order != CONTROL_PING) {
		ret = set_enabled(run, order == CONTROL_ENABLE, err);
		if (ret)
			return ret;
		announce(run, order == CONTROL_ENABLE);
		if (run->flags->interval_ms)
			ret = take_reading(run, now_ns(), err);
	}
	stat_control_acknowledge(control);
	return ret;
}

/* A command gets the chance to end by itself, and is counted until then or a second Ctrl-C. */
static void take_signal(struct run *run)
{
	bool from_terminal;
	int number = signals_stop_request(&from_terminal);

	if (!number)
		return;
	signals_stopped();
	if (!run->workload.pid || (run->job->interruption && from_terminal))
		run->over = run->abandoned = true;
	else if (!from_terminal)
		kill(run->workload.pid, number);
	run->job->interruption = number;
}

/* Without BPF a task's last name comes from /proc, so it is collected before it is reaped. */
static bool reap_command(struct run *run)
{
	siginfo_t info = { 0 };

	if (run->workload.pid && split_by_task(run->flags->split) &&
	    stat_targets_command(run->flags)) {
		if (waitid(P_PID, (id_t)run->workload.pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
		    !info.si_pid)
			return false;
		coretally_session_collect(run->counters.sessions[MAIN_SESSION], NULL);
	}
	return workload_reap(&run->workload, false);
}

static bool subject_is_gone(struct run *run)
{
	const struct stat_flags *flags = run->flags;

	if (flags->common.operands)
		return reap_command(run);
	return stat_attaches(flags) &&
	       !liveness_any(flags->common.pids.ids, flags->common.pids.count, true) &&
	       !liveness_any(flags->common.tids.ids, flags->common.tids.count, false);
}

static int sleep_once(struct run *run, uint64_t ns, bool take_orders, struct coretally_error *err)
{
	struct coretally_session **sessions = run->counters.sessions;
	struct pollfd fds[NR_SESSIONS + 1], *orders = &fds[NR_SESSIONS];
	bool is_due;
	int ret;

	for (int i = 0; i < NR_SESSIONS; i++)
		fds[i] = (struct pollfd){ sessions[i] ? coretally_session_fd(sessions[i]) : -1,
					  POLLIN, 0 };
	*orders = (struct pollfd){ take_orders ? run->job->control.fd : -1, POLLIN, 0 };
	ret = signals_wait(fds, ARRAY_SIZE(fds), ns);
	if (ret < 0)
		return error_set(err, ret, "cannot wait: %m");
	take_signal(run);
	is_due = now_ns() >= run->collection_due_ns;
	if (is_due)
		run->collection_due_ns = now_ns() + COLLECTION_NS;
	ret = 0;
	for (int i = 0; !ret && i < NR_SESSIONS; i++)
		if (fds[i].revents || (is_due && sessions[i]))
			ret = coretally_session_collect(sessions[i], err);
	return !ret && orders->revents ? obey(run, err) : ret;
}

/* Returns at @due_ns, or sooner if the run is over. */
static int wait_until(struct run *run, uint64_t due_ns, bool take_orders,
		      struct coretally_error *err)
{
	bool must_look = stat_attaches(run->flags);
	int ret = 0;

	do {
		uint64_t now = now_ns(), wake_ns = MIN(due_ns, run->collection_due_ns);
		uint64_t left = wake_ns > now ? wake_ns - now : 0;

		ret = sleep_once(run, must_look ? MIN(left, LIVENESS_NS) : left, take_orders, err);
		/* An exited task takes its account with it. */
		if (must_look)
			stat_cputime_update(&run->cputime, run->counters.enabled);
		run->over |= subject_is_gone(run);
	} while (!ret && !run->over && now_ns() < due_ns);
	return ret;
}

static int begin(struct run *run, struct stat_outcome *outcome, struct coretally_error *err)
{
	const struct stat_flags *flags = run->flags;
	int ret = flags->delay_ms ? 0 : set_enabled(run, true, err);

	if (ret)
		return ret;
	if (flags->delay_ms)
		announce(run, false);
	if (flags->common.verbose)
		report_note("counting with %s", stat_sessions_path(&run->counters));
	run->start_ns = now_ns();
	run->collection_due_ns = run->start_ns + COLLECTION_NS;
	ret = flags->common.operands ? workload_release(&run->workload, err) : 0;
	outcome->exec_failed = ret;
	if (!ret && flags->delay_ms > 0) {
		ret = wait_until(run, run->start_ns + (uint64_t)flags->delay_ms * NS_PER_MS, false,
				 err);
		if (!ret && !run->over) {
			ret = set_enabled(run, true, err);
			announce(run, true);
		}
		run->start_ns = now_ns();
	}
	run->last_ns = run->start_ns;
	return ret;
}

static bool has_all_intervals(const struct run *run)
{
	return run->flags->common.count && run->intervals == run->flags->common.count;
}

static int count_intervals(struct run *run, struct coretally_error *err)
{
	uint64_t length = run->flags->interval_ms * NS_PER_MS;
	int ret = 0;

	while (!ret && !run->over && !has_all_intervals(run)) {
		/* The next tick of a fixed beat: lateness neither adds up nor brings a burst. */
		uint64_t ticks = (now_ns() - run->start_ns) / length + 1;

		ret = wait_until(run, run->start_ns + ticks * length, true, err);
		if (ret || run->over)
			break;
		ret = take_reading(run, now_ns(), err);
		run->intervals++;
	}
	return ret;
}

static int wait_for_command(struct run *run, struct coretally_error *err)
{
	int ret = 0;

	while (!ret && run->workload.pid && !run->abandoned) {
		run->over = false;
		ret = wait_until(run, NEVER, false, err);
	}
	return ret;
}

static int count(struct run *run, struct stat_outcome *outcome, struct coretally_error *err)
{
	const struct stat_flags *flags = run->flags;
	uint64_t end_ns = flags->timeout_ms ? run->start_ns + flags->timeout_ms * NS_PER_MS : NEVER;
	bool timed_out = false;
	int ret = 0;

	if (flags->interval_ms)
		ret = count_intervals(run, err);
	else if (!run->over)
		ret = wait_until(run, end_ns, true, err);
	if (!ret && flags->timeout_ms && run->workload.pid && !run->abandoned) {
		timed_out = kill(run->workload.pid, SIGTERM) == 0;
		ret = wait_for_command(run, err);
	}
	end_ns = now_ns();
	ret = ret ?: set_enabled(run, false, err);
	ret = ret ?: has_all_intervals(run) ? 0 : take_reading(run, end_ns, err);
	ret = ret ?: wait_for_command(run, err);

	if (run->workload.signal)
		psignal(run->workload.signal, flags->common.operands[0]);
	outcome->status = timed_out && run->workload.signal == SIGTERM ? 0 : run->workload.status;
	outcome->has_usage = stat_targets_command(flags) && !run->workload.pid;
	outcome->usage = run->workload.usage;
	return ret;
}

int stat_run(struct stat_job *job, struct stat_counts *counts, struct stat_outcome *outcome,
	     struct coretally_error *err)
{
	struct run run = { .job = job, .flags = &job->flags, .total = counts };
	int ret = run.flags->common.operands ?
			  workload_fork(&run.workload, run.flags->common.operands, err) :
			  0;

	*outcome = (struct stat_outcome){ 0 };
	if (!ret && stat_cputime_open(&run.cputime, &job->plan, &run.workload))
		ret = error_no_memory(err);
	if (!ret)
		ret = stat_sessions_open(&run.counters, &job->plan, &job->report, run.workload.pid,
					 err);
	ret = ret ?: begin(&run, outcome, err);
	ret = ret ?: count(&run, outcome, err);
	stat_sessions_close(&run.counters);
	stat_cputime_close(&run.cputime);
	workload_abandon(&run.workload);
	if (run.workload.pid)
		kill(run.workload.pid, SIGTERM);
	outcome->ended_by_us = !run.flags->common.operands || run.abandoned;
	return ret;
}
