/* SPDX-License-Identifier: MIT */
/*
 * A switch sees only the wait since a task's last migration. The rest shows in the kernel's running
 * total for the thread, and goes to the account where the thread ran last.
 */
#pragma once

#include "collect/ledger/abi.h"
#include "collect/ledger/task_cache.h"

void waits_init(struct task_cache *waits);

/* Show it all of a poll's accounts, and then ask about each. */
void waits_note(struct task_cache *waits, const struct account *account);
uint64_t waits_claim_rest(struct task_cache *waits, const struct account *account);
