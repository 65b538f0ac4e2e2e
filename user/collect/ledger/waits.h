/* SPDX-License-Identifier: MIT */
/*
 * sched_switch sees only the part of a wait since the task's last migration. The rest shows in the
 * thread's sched_info.run_delay, and is added to the account in which the thread ran last.
 */
#pragma once

#include "collect/ledger/abi.h"
#include "collect/ledger/task_cache.h"

void waits_init(struct task_cache *waits);

/* Call waits_note() for all of a collection's accounts, then waits_claim_rest() for each. */
void waits_note(struct task_cache *waits, const struct account *account);
uint64_t waits_claim_rest(struct task_cache *waits, const struct account *account);
