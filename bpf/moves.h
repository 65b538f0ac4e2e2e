/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Moves between core types. A migration leaves a ticket with the new CPU, which counts the move
 * if the task does run there. So a switch reads one word and needs no state for each task.
 */
#pragma once

#include "bpf/ledger.h"

#define TICKET_TYPE_SHIFT 24 /* a tid has 22 bits */

static __always_inline __u32 *ticket_slot(struct cpu_state *state, __u32 tid)
{
	return &state->arrivals[tid & (ARRIVALS_SIZE - 1)];
}

static __always_inline bool ticket_is_for(__u32 ticket, __u32 tid)
{
	return (ticket & ((1U << TICKET_TYPE_SHIFT) - 1)) == tid;
}

static __always_inline void moves_depart(struct task_struct *task, __u32 destination)
{
	struct cpu_state *from = state_of(task->thread_info.cpu), *to = state_of(destination);
	__u32 tid = task->pid, last_ran_on, ticket;

	if (!from || !to || !task->se.sum_exec_runtime)
		return;
	last_ran_on = from->core_type;
	ticket = *ticket_slot(from, tid);
	if (ticket_is_for(ticket, tid)) {
		last_ran_on = ticket >> TICKET_TYPE_SHIFT;
		*ticket_slot(from, tid) = 0;
	}
	if (last_ran_on == to->core_type || !to->watched)
		return;
	if (*ticket_slot(to, tid))
		count_drop();
	*ticket_slot(to, tid) = last_ran_on << TICKET_TYPE_SHIFT | tid;
}

static __always_inline void moves_arrive(struct cpu_state *state, struct task_struct *task)
{
	__u32 tid = task->pid, *slot = ticket_slot(state, tid);
	struct account *account;

	if (likely(!*slot) || !ticket_is_for(*slot, tid))
		return;
	*slot = 0;
	account = account_at(state, state->account);
	if (account)
		account->moves++;
}
