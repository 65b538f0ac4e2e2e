/* SPDX-License-Identifier: MIT */
/* Reads retired buffers and the ring, and delivers their accounts to the sink. */
#pragma once

#include "collect/ledger/cgroup_names.h"
#include "collect/ledger/exec_names.h"
#include "collect/ledger/cpus.h"
#include "collect/ledger/targets.h"

/* Copies of accounts, each with its cpu set. */
struct account_list {
	char *accounts;
	size_t count;
};

struct drain {
	const struct watched_cpus *cpus;
	struct ledger_targets *targets;
	struct ring_buffer *ring;
	size_t ring_bytes_read;
	struct account_list
		spills[2]; /* by buffer: a CPU may be spilling from its next one already */
	size_t spills_read[2];
	struct account_list slices; /* until no CPU can still report an earlier one */
	struct cgroup_names cgroups;
	struct exec_names exec_names;
	struct task_cache waits;
	bool follows_waits;
	uint64_t misses[NR_MISSES], skipped; /* as many as have been reported */
};

int drain_open(struct drain *drain, const struct watched_cpus *cpus, struct ledger_targets *targets,
	       struct coretally_error *err);
void drain_close(struct drain *drain);

/* Call after each cpus_cut(). */
int drain_run(struct drain *drain, struct coretally_error *err);

/* The parts of a drain that are in other files. */

static inline struct account *account_list_at(const struct drain *drain,
					      const struct account_list *list, size_t index)
{
	return (struct account *)(list->accounts + index * drain->cpus->programs->ledger.stride);
}

/* An account in the terms of the layers above. */
struct decoded {
	struct credit credit;
	struct coretally_owner owner;
	struct raw_count counts[MAX_LEDGER_EVENTS];
	char comm[COMM_SIZE + 1], thread_comm[COMM_SIZE + 1];
};

void decode_account(struct drain *drain, int cpu, enum coretally_account kind,
		    const struct account *account, struct decoded *decoded);

/* Hands the held slices that start before @until_ns to the session's callback, in time order. */
void slices_release(struct drain *drain, uint64_t until_ns);

void waits_init(struct task_cache *waits);

/* Call waits_note() for all of a collection's accounts, then waits_claim_rest() for each. */
void waits_note(struct task_cache *waits, const struct account *account);
uint64_t waits_claim_rest(struct task_cache *waits, const struct account *account);
