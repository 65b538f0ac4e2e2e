// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The entry points. docs/design.md follows a count from here to a row. */
#include "bpf/moves.h"
#include "bpf/names.h"
#include "bpf/pages.h"

#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct cpu_state *state = state_of(next->thread_info.cpu); /* this CPU, without a call */
	struct account *outgoing;
	__u32 incoming;

	if (!state || !state->live)
		return 0;
	outgoing = ledger_current(state, prev);
	if (!outgoing)
		return 0;
	outgoing->switches++;

	/* Two tasks that are filtered out, or in one cgroup's account, need no reading. */
	incoming = ledger_find(state, next);
	if (incoming != state->account) {
		state->account = incoming;
		ledger_settle(state, outgoing);
		if (unlikely(state->account == ACCOUNT_NEEDED))
			state->account = ledger_open(state, next, NULL);
	}
	ledger_note_running(state, next);
	moves_arrive(state, next);
	return 0;
}

/* Never attached: the loader runs it on each CPU. */
SEC("raw_tp")
int cut(const struct cut_request *arguments)
{
	struct cut_request request = { arguments->action, arguments->page, arguments->base,
				       arguments->capacity, arguments->hotplugs };
	struct cpu_state *state = this_cpu_state();

	return state ? pages_cut(state, &request) : CUT_HOTPLUGGED;
}

/* Likewise, once, in the loader's own context. */
SEC("raw_tp")
int learn_namespace(void *unused)
{
	identity_learn_namespace(bpf_get_current_task_btf());
	return 0;
}

static __always_inline bool is_running(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/* This also marks an exec, within about 2,000 instructions of perf's enable_on_exec. */
SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *name)
{
	struct cpu_state *state = this_cpu_state();
	union comm comm = { 0 };

	if (task != bpf_get_current_task_btf()) {
		if (settings.grain != GRAIN_CGROUP && is_running(task) && is_wanted(task))
			ask_for_rationed_cut();
		return 0;
	}
	if (BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
		targets_note_exec(task);
	if (!state)
		return 0;
	bpf_probe_read_kernel_str(comm.text, sizeof(comm.text), name);
	hook_begin(state);
	if (state->live) {
		ledger_settle_current(state);
		ledger_resume(state, &comm);
	}
	hook_end(state);
	return 0;
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_cgroup_move, struct cgroup *cgroup, const char *path, struct task_struct *task,
	     bool whole_process)
{
	struct task_struct *mover = bpf_get_current_task_btf();
	struct cpu_state *state = this_cpu_state();

	if (!state || !is_cgroup_v2(cgroup))
		return 0;
	/* Only a cut can end the slice of a task that is running elsewhere. */
	if ((task != mover && is_running(task)) || (whole_process && task->signal->nr_threads > 1))
		ask_for_rationed_cut();
	if (task->tgid != mover->tgid)
		return 0;
	hook_begin(state);
	if (state->live) {
		ledger_settle_current(state);
		ledger_resume(state, NULL);
	}
	hook_end(state);
	return 0;
}

/* The last step up and the first step down. It runs on the CPU itself. */
static __always_inline int active_step(void)
{
	return bpf_core_enum_value(enum cpuhp_state, CPUHP_AP_ACTIVE);
}

static __always_inline void note_hotplug(unsigned int cpu, int step, bool going_down)
{
	struct cpu_state *state = this_cpu_state();

	if (step != active_step() || cpu != bpf_get_smp_processor_id() || !state)
		return;
	hook_begin(state);
	pages_hotplug(state, going_down);
	hook_end(state);
	if (!going_down)
		ask_for_cut();
}

SEC("tp_btf/cpuhp_enter")
int BPF_PROG(on_hotplug, unsigned int cpu, int goal, int step)
{
	note_hotplug(cpu, step, goal < active_step());
	return 0;
}

/* When the scheduler refuses to give up a CPU, no step back up follows. */
SEC("tp_btf/cpuhp_exit")
int BPF_PROG(on_hotplug_done, unsigned int cpu, int reached, int step, int failure)
{
	if (failure)
		note_hotplug(cpu, step, false);
	return 0;
}

/* This and the exit keep cuts out, since on Linux 6.1 a nested use of task storage fails. */
SEC("tp_btf/task_newtask")
int BPF_PROG(on_fork, struct task_struct *child, __u64 clone_flags)
{
	struct cpu_state *state = has_lineages ? this_cpu_state() : NULL;

	if (!state)
		return 0;
	hook_begin(state);
	targets_inherit(bpf_get_current_task_btf(), child, clone_flags & CLONE_THREAD);
	hook_end(state);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	if (!is_wanted(task))
		return 0;
	if (settings.want_exe)
		names_send_exe(task);
	if (settings.want_cmdline)
		names_send_cmdline(task);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_task_exit, struct task_struct *task)
{
	struct cpu_state *state = this_cpu_state();

	if (!state)
		return 0;
	hook_begin(state);
	identity_save_at_exit(task);
	hook_end(state);
	return 0;
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migrate, struct task_struct *task, int destination)
{
	moves_depart(task, destination);
	return 0;
}

SEC("tp_btf/cgroup_mkdir")
int BPF_PROG(on_cgroup_made, struct cgroup *cgroup)
{
	names_send_cgroup(RECORD_CGROUP_MADE, cgroup);
	return 0;
}

SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(on_cgroup_gone, struct cgroup *cgroup)
{
	if (is_cgroup_v2(cgroup))
		targets_note_removal(cgroup);
	names_send_cgroup(RECORD_CGROUP_REMOVED, cgroup);
	return 0;
}
