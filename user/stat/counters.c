// SPDX-License-Identifier: MIT
#include "stat/counters.h"

#include <linux/capability.h>
#include <stdlib.h>

#include "api/session.h"
#include "run/priority.h"
#include "machine/process.h"

static enum coretally_by rows_for(enum perf_split split)
{
	if (split_by_task(split))
		return split == SPLIT_THREAD ? CORETALLY_BY_THREAD : CORETALLY_BY_PROCESS;
	return split == SPLIT_NONE ? CORETALLY_BY_TYPE : CORETALLY_BY_CPU;
}

/*
 * Plain perf events are the cheaper way to count a command, and the only one that puts idle time
 * in a CPU's rows. BPF tells tasks apart, and needs no descriptor for each thread or cgroup.
 */
static enum coretally_backend backend_for(const struct stat_flags *flags, int session)
{
	if (flags->bpf_counters && !stat_counts_cpus(flags))
		return CORETALLY_BACKEND_BPF;
	return session == CGROUP_SESSION || stat_attaches(flags) || split_by_task(flags->split) ?
		       CORETALLY_BACKEND_AUTO :
		       CORETALLY_BACKEND_PERF;
}

static bool uses_bpf(const struct coretally_session *session)
{
	return session && coretally_session_backend(session) == CORETALLY_BACKEND_BPF;
}

static int open_session(struct stat_counters *counters, int which, struct coretally_error *err)
{
	const struct stat_flags *flags = counters->plan->flags;
	bool on_machine = which == MAIN_SESSION && stat_counts_cpus(flags);
	const struct coretally_session_opts opts = {
		.sz = sizeof(opts),
		.events = counters->plan->event_text,
		.metrics = flags->common.metrics,
		.cpus = stat_counts_cpus(flags) ? flags->common.cpus : NULL,
		.tables = flags->common.tables,
		.scope = on_machine ? CORETALLY_SCOPE_MACHINE : CORETALLY_SCOPE_TARGETS,
		.backend = backend_for(flags, which),
		.by = which == MAIN_SESSION ? rows_for(flags->split) : CORETALLY_BY_TYPE,
		.no_scheduling = true,
		.skip_unsupported = true,
		.machine_metrics = stat_counts_machine(flags),
		.spill_bytes = (uint32_t)flags->common.spill_bytes,
		.log = stat_report_log,
		.log_ctx = counters->report,
	};
	const struct session_adjuster adjuster = { stat_plan_adjust_events, counters->plan };
	int ret = session_open(&counters->sessions[which], &opts, &adjuster, err);

	if (!ret && uses_bpf(counters->sessions[which]) && !flags->common.no_realtime)
		priority_take(counters->plan->logger);
	return ret;
}

static int add_task(struct stat_counters *counters, struct coretally_target_opts opts,
		    struct coretally_error *err)
{
	opts.sz = sizeof(opts);
	return coretally_session_add_target(counters->sessions[MAIN_SESSION], &opts, NULL, err);
}

static int add_each_thread(struct stat_counters *counters, pid_t pid, struct coretally_error *err)
{
	struct coretally_target_opts opts = { .kind = CORETALLY_TARGET_TID };
	struct id_list tids = { 0 };
	int ret = process_list_threads(pid, &tids.ids, &tids.count, err);

	if (!ret && !tids.count)
		ret = error_set(err, ESRCH, "there is no process %d", pid);
	for (size_t i = 0; !ret && i < tids.count; i++) {
		opts.id = tids.ids[i];
		ret = add_task(counters, opts, err);
		ret = ret == -ESRCH ? 0 : ret;
	}
	free(tids.ids);
	return ret;
}

static int attach(struct stat_counters *counters, struct coretally_error *err)
{
	const struct stat_flags *flags = counters->plan->flags;
	bool is_blunt = split_by_task(flags->split) && !uses_bpf(counters->sessions[MAIN_SESSION]);
	struct coretally_target_opts opts = { .descendants = !flags->no_inherit && !is_blunt };
	int ret = 0;

	if (flags->common.all || flags->common.cpus)
		stat_aside(counters->report, "-p and -t override -a and -C");
	/* Perf events would credit a new task to the one that started it. */
	if (is_blunt && !flags->no_inherit)
		stat_aside(counters->report, "without BPF, %s that start later are not counted",
			   flags->split == SPLIT_THREAD ? "threads" : "processes");
	for (size_t i = 0; !ret && i < flags->common.pids.count; i++) {
		opts.kind = CORETALLY_TARGET_PID;
		opts.id = flags->common.pids.ids[i];
		ret = is_blunt && flags->split == SPLIT_THREAD ?
			      add_each_thread(counters, opts.id, err) :
			      add_task(counters, opts, err);
	}
	for (size_t i = 0; !ret && i < flags->common.tids.count; i++) {
		opts.kind = CORETALLY_TARGET_TID;
		opts.id = flags->common.tids.ids[i];
		ret = add_task(counters, opts, err);
	}
	return ret;
}

static int open_main(struct stat_counters *counters, pid_t child, struct coretally_error *err)
{
	const struct stat_flags *flags = counters->plan->flags;
	const struct coretally_target_opts command = {
		/* For perf, a new thread inherits too. */
		.kind = flags->no_inherit ? CORETALLY_TARGET_TID : CORETALLY_TARGET_PID,
		.id = child,
		.descendants = !flags->no_inherit,
		.from_exec = !flags->delay_ms,
	};
	int ret = open_session(counters, MAIN_SESSION, err);

	if (ret || stat_counts_cpus(flags))
		return ret;
	return stat_attaches(flags) ? attach(counters, err) : add_task(counters, command, err);
}

static int open_cgroups(struct stat_counters *counters, struct coretally_error *err)
{
	struct string_list names = { 0 };
	struct coretally_target_opts opts = {
		.sz = sizeof(opts),
		.kind = CORETALLY_TARGET_CGROUP,
		.by = rows_for(counters->plan->flags->split),
	};
	int ret;

	counters->cgroups = calloc(counters->plan->cgroups.count, sizeof(*counters->cgroups));
	ret = counters->cgroups ? open_session(counters, CGROUP_SESSION, err) :
				  error_no_memory(err);
	ret = ret ?: stat_cgroup_targets(counters->plan, &names, err);
	for (size_t i = 0; !ret && i < names.count; i++) {
		opts.cgroup = names.items[i];
		ret = coretally_session_add_target(counters->sessions[CGROUP_SESSION], &opts,
						   &counters->cgroups[i], err);
	}
	string_list_clear(&names);
	return ret;
}

static bool needs_main_session(const struct stat_plan *plan)
{
	for (size_t i = 0; !plan->flags->each_cgroup && i < plan->nr_lines; i++)
		if (plan->lines[i].cgroup == NO_CGROUP)
			return true;
	return !plan->cgroups.count;
}

const char *stat_counters_path(const struct stat_counters *counters)
{
	if (uses_bpf(counters->sessions[MAIN_SESSION]) ||
	    uses_bpf(counters->sessions[CGROUP_SESSION]))
		return "BPF";
	return stat_counts_cpus(counters->plan->flags) ? "CPU-wide perf events" :
							 "per-task perf events";
}

int stat_counters_open(struct stat_counters *counters, struct stat_plan *plan,
		       struct stat_report *report, pid_t child, struct coretally_error *err)
{
	int ret;

	*counters = (struct stat_counters){ .plan = plan, .report = report };
	ret = plan->cgroups.count ? open_cgroups(counters, err) : 0;
	if (!ret && needs_main_session(plan))
		ret = open_main(counters, child, err);
	if (!ret && !process_is_capable(CAP_BPF) && !process_is_capable(CAP_SYS_ADMIN))
		stat_aside(report, "no privileges for BPF: using %s", stat_counters_path(counters));
	return ret;
}

void stat_counters_close(struct stat_counters *counters)
{
	priority_give_up();
	for (int i = 0; i < NR_SESSIONS; i++)
		coretally_session_close(counters->sessions[i]);
	free(counters->cgroups);
}

int stat_counters_enable(struct stat_counters *counters, bool enable, struct coretally_error *err)
{
	int ret = 0;

	for (int i = 0; !ret && i < NR_SESSIONS && enable != counters->enabled; i++)
		if (counters->sessions[i])
			ret = enable ? coretally_session_enable(counters->sessions[i], err) :
				       coretally_session_disable(counters->sessions[i], err);
	counters->enabled = enable;
	return ret;
}
