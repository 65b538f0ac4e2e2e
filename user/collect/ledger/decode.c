// SPDX-License-Identifier: MIT
/* From the kernel's accounts to credits and slices. */
#include <string.h>
#include <sys/param.h>

#include "collect/ledger/drain.h"

static const char *terminated(char *text, const union comm *comm)
{
	memcpy(text, comm->text, COMM_SIZE);
	text[COMM_SIZE] = '\0';
	return text;
}

static void decode_owner(struct drain *drain, const struct account *account,
			 struct decoded *decoded)
{
	struct coretally_owner *owner = &decoded->owner;
	const struct task_identity *identity = &account->identity;

	owner->cgroup = cgroup_names_path(&drain->cgroups, account->cgroup_id);
	owner->as_of_ns = MAX(account->opened_ns, account->ended_ns);
	if (!identity->ids.tid)
		return; /* a whole cgroup's account */
	owner->pid = (pid_t)identity->ids.pid;
	owner->tid = (pid_t)identity->ids.tid;
	owner->ppid = (pid_t)identity->ppid;
	owner->uid = account->uid;
	owner->start_ns = identity->ids.start_ns;
	owner->thread_start_ns = account->thread_start_ns;
	owner->parent_start_ns = identity->parent_start_ns;
	owner->end_ns = account->process_ended ? account->ended_ns : 0;
	owner->thread_end_ns = account->ended_ns;
	owner->comm = terminated(decoded->comm, &identity->process_comm);
	owner->thread_comm = terminated(decoded->thread_comm, &account->comm);
	exec_names_describe(&drain->exec_names, identity, owner);
}

void decode_account(struct drain *drain, int cpu, enum coretally_account kind,
		    const struct account *account, struct decoded *decoded)
{
	const struct watched_cpu *watched = &drain->cpus->cpus[cpu];

	decoded->owner = (struct coretally_owner){ .uid = (uid_t)-1, .cpu = cpu };
	decoded->credit = (struct credit){
		.account = kind,
		.owner = &decoded->owner,
		.core_type = (size_t)watched->core_type,
		.fields[FIELD_RUNTIME] = account->readings[0].enabled_ns,
		.fields[FIELD_WAIT] = drain->cpus->programs->counts_wait ? account->wait_ns : 0,
		.fields[FIELD_SWITCHES] = account->switches,
		.fields[FIELD_MOVES] = account->moves,
		.counts = decoded->counts,
	};
	counters_decode(&watched->counters, account->readings,
			drain->cpus->programs->settings.has_read_value, decoded->counts,
			drain->cpus->config->schema->nr_events);
	if (kind == CORETALLY_ACCOUNT_TASKS)
		decode_owner(drain, account, decoded);
}

static void release_slice(struct drain *drain, const struct account *account)
{
	const struct backend_config *config = drain->cpus->config;
	struct coretally_count counts[MAX_LEDGER_EVENTS];
	struct decoded decoded;
	struct coretally_row row;

	decode_account(drain, account->cpu, CORETALLY_ACCOUNT_TASKS, account, &decoded);
	row = credit_scale(&decoded.credit, config->schema, counts);
	config->opts->on_slice(&(struct coretally_slice){ account->opened_ns, &row },
			       config->opts->slice_ctx);
}

static int earliest_first(const void *left, const void *right)
{
	const struct account *a = left, *b = right;

	return (a->opened_ns > b->opened_ns) - (a->opened_ns < b->opened_ns);
}

void slices_release(struct drain *drain, uint64_t until_ns)
{
	const size_t size = drain->cpus->programs->ledger.stride;
	struct account_list *held = &drain->slices;
	size_t done = 0;

	if (!held->count)
		return;
	qsort(held->accounts, held->count, size, earliest_first);
	while (done < held->count && account_list_at(drain, held, done)->opened_ns < until_ns)
		release_slice(drain, account_list_at(drain, held, done++));
	held->count -= done;
	memmove(held->accounts, account_list_at(drain, held, done), held->count * size);
}
