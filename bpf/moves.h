/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Moves between core types. sched_migrate_task records the tid on the destination CPU, and
 * sched_switch counts the move when that task runs there. So a switch reads one word, and needs no
 * state for each task.
 */
#pragma once

#include "bpf/ledger.h"

#define MIGRATION_TYPE_SHIFT 24 /* a tid has 22 bits */

static __always_inline union pending_migrations *migrations_at(struct cpu_state *state, __u32 tid)
{
	return &state->migrations[tid & (MIGRATIONS_SIZE - 1)];
}

/* Removes and returns @tid's pending migration, or 0. */
static __always_inline __u32 migration_take(union pending_migrations *pending, __u32 tid)
{
#pragma unroll
	for (int i = 0; i < 2; i++) {
		__u32 migration = pending->each[i];

		if ((migration & ((1U << MIGRATION_TYPE_SHIFT) - 1)) == tid) {
			pending->each[i] = 0;
			return migration;
		}
	}
	return 0;
}

static __always_inline void migration_add(union pending_migrations *pending, __u32 migration)
{
	if (!pending->each[0]) {
		pending->each[0] = migration;
		return;
	}
	if (pending->each[1])
		count_miss(MISS_MOVE);
	pending->each[1] = migration;
}

static __always_inline void moves_depart(struct task_struct *task, __u32 destination)
{
	struct cpu_state *from = state_of(cpu_of(task)), *to = state_of(destination);
	__u32 tid = task->pid, last_ran_on, earlier;

	if (!from || !to || !task->se.sum_exec_runtime)
		return;
	earlier = migration_take(migrations_at(from, tid), tid);
	last_ran_on = earlier ? earlier >> MIGRATION_TYPE_SHIFT : from->core_type;
	if (last_ran_on != to->core_type && to->watched)
		migration_add(migrations_at(to, tid), last_ran_on << MIGRATION_TYPE_SHIFT | tid);
}

static __always_inline void moves_arrive(struct cpu_state *state, struct task_struct *task)
{
	__u32 tid = task->pid;
	union pending_migrations *pending = migrations_at(state, tid);
	struct account *account;

	/* The idle task's tid, 0, matches a free entry, which another CPU may be filling. */
	if (likely(!pending->any) || !tid || !migration_take(pending, tid))
		return;
	account = account_at(state, state->account);
	if (account)
		account->moves++;
}
