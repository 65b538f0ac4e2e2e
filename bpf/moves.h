/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Moves between core types. A migration leaves a ticket with the new CPU, which counts the move
 * if the task does run there. So a switch reads one word and needs no state for each task.
 */
#pragma once

#include "bpf/ledger.h"

#define TICKET_TYPE_SHIFT 24 /* a tid has 22 bits */

static __always_inline union tickets *tickets_at(struct cpu_state *state, __u32 tid)
{
	return &state->arrivals[tid & (ARRIVALS_SIZE - 1)];
}

/* Removes and returns @tid's ticket, or 0. */
static __always_inline __u32 ticket_take(union tickets *tickets, __u32 tid)
{
#pragma unroll
	for (int i = 0; i < 2; i++) {
		__u32 ticket = tickets->each[i];

		if ((ticket & ((1U << TICKET_TYPE_SHIFT) - 1)) == tid) {
			tickets->each[i] = 0;
			return ticket;
		}
	}
	return 0;
}

static __always_inline void ticket_leave(union tickets *tickets, __u32 ticket)
{
	if (!tickets->each[0]) {
		tickets->each[0] = ticket;
		return;
	}
	if (tickets->each[1])
		count_miss(MISS_MOVE);
	tickets->each[1] = ticket;
}

static __always_inline void moves_depart(struct task_struct *task, __u32 destination)
{
	struct cpu_state *from = state_of(cpu_of(task)), *to = state_of(destination);
	__u32 tid = task->pid, last_ran_on, unused;

	if (!from || !to || !task->se.sum_exec_runtime)
		return;
	unused = ticket_take(tickets_at(from, tid), tid);
	last_ran_on = unused ? unused >> TICKET_TYPE_SHIFT : from->core_type;
	if (last_ran_on != to->core_type && to->watched)
		ticket_leave(tickets_at(to, tid), last_ran_on << TICKET_TYPE_SHIFT | tid);
}

static __always_inline void moves_arrive(struct cpu_state *state, struct task_struct *task)
{
	__u32 tid = task->pid;
	union tickets *tickets = tickets_at(state, tid);
	struct account *account;

	/* The idle task's id is a free ticket's, and it must not wipe one that is being left. */
	if (likely(!tickets->any) || !tid || !ticket_take(tickets, tid))
		return;
	account = account_at(state, state->account);
	if (account)
		account->moves++;
}
