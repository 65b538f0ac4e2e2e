// SPDX-License-Identifier: MIT
/*
 * sched_switch sees only the part of a wait since the task's last migration. The rest shows in the
 * thread's sched_info.run_delay, and is added to the account in which the thread ran last.
 */
#include <sys/param.h>

#include "collect/ledger/drain.h"

struct thread_wait {
	struct task_cache_entry entry;
	uint64_t first_run_delay, last_run_delay;
	uint64_t credited_ns;
	bool first_is_settled;
};

static uint64_t generation_of(const struct account *account)
{
	return account->thread_start_ns + account->identity.execs;
}

void waits_init(struct task_cache *waits)
{
	*waits = (struct task_cache){ .table.value_size = sizeof(struct thread_wait) };
}

void waits_note(struct task_cache *waits, const struct account *account)
{
	bool added;
	struct thread_wait *thread = task_cache_insert(waits, (pid_t)account->identity.ids.tid,
						       generation_of(account), &added);

	if (!thread)
		return;
	if (added ||
	    (!thread->first_is_settled && account->first_run_delay < thread->first_run_delay))
		thread->first_run_delay = account->first_run_delay;
	thread->last_run_delay = MAX(thread->last_run_delay, account->last_run_delay);
	thread->credited_ns += account->wait_ns;
}

uint64_t waits_claim_rest(struct task_cache *waits, const struct account *account)
{
	struct thread_wait *thread =
		task_cache_find(waits, (pid_t)account->identity.ids.tid, generation_of(account));
	uint64_t covered_to;

	if (!thread || account->last_run_delay != thread->last_run_delay)
		return 0;
	thread->first_is_settled = true;
	covered_to = thread->first_run_delay + thread->credited_ns;
	if (thread->last_run_delay <= covered_to)
		return 0;
	thread->credited_ns += thread->last_run_delay - covered_to;
	return thread->last_run_delay - covered_to;
}
