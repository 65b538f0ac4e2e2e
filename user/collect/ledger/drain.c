// SPDX-License-Identifier: MIT
#include "collect/ledger/drain.h"

#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/clock.h"
#include "collect/bpf_support.h"
#include "collect/ledger/libbpf_log.h"

#define SPILL_RETRY_NS (100 * NS_PER_US)
#define SPILL_PATIENCE_NS (60 * NS_PER_SEC)

typedef void (*account_fn)(struct drain *drain, int cpu, struct account *account);

/* Returns the copy, or NULL when out of memory. */
static struct account *account_list_add(const struct drain *drain, struct account_list *list,
					const struct account *account)
{
	const size_t size = drain->cpus->programs->ledger.stride;
	void *copy = array_append(&list->accounts, &list->count, size);

	return copy ? memcpy(copy, account, size) : NULL;
}

static void report_lost(const struct drain *drain, uint64_t slices)
{
	const struct sink *sink = drain->cpus->config->sink;

	if (slices)
		sink->lost(sink->ctx, slices);
}

static void report_dropped(const struct drain *drain, enum drop_cause cause, uint64_t count)
{
	const struct sink *sink = drain->cpus->config->sink;

	if (count)
		sink->dropped(sink->ctx, cause, count);
}

static void deliver_unowned(struct drain *drain, int cpu, enum coretally_account kind,
			    const struct account *account)
{
	const struct sink *sink = drain->cpus->config->sink;
	struct decoded decoded;

	decode_account(drain, cpu, kind, account, &decoded);
	sink->credit(sink->ctx, &decoded.credit, NULL, 0);
}

static void keep_spill(struct drain *drain, const struct account *account)
{
	drain->spills_read[account->buffer]++;
	if (account_list_add(drain, &drain->spills[account->buffer], account))
		return;
	deliver_unowned(drain, account->cpu, CORETALLY_ACCOUNT_UNATTRIBUTED, account);
	report_lost(drain, 1);
}

static int on_record(void *ctx, void *record, size_t size)
{
	struct drain *drain = ctx;

	switch (*(const __u16 *)record) {
	case RECORD_ACCOUNT:
		keep_spill(drain, record);
		break;
	case RECORD_EXE:
	case RECORD_CMDLINE:
		exec_names_note(&drain->exec_names, record);
		break;
	case RECORD_CGROUP_MADE:
	case RECORD_CGROUP_REMOVED:
		cgroup_names_note(&drain->cgroups, record);
		break;
	default:
		break;
	}
	/* One ring's worth covers all that preceded the cut; busy CPUs could add more for ever. */
	drain->ring_bytes_read += size;
	return drain->ring_bytes_read > drain->cpus->programs->sizes.ring_bytes ? -EAGAIN : 0;
}

/* A record that another CPU is still writing hides the ones behind it. */
static int read_ring(struct drain *drain, uint64_t nr_spilled, struct coretally_error *err)
{
	const struct timespec pause = timespec_from_ns(SPILL_RETRY_NS);
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + SPILL_PATIENCE_NS;

	for (;;) {
		drain->ring_bytes_read = 0;
		ring_buffer__consume(drain->ring);
		if (drain->spills_read[!drain->cpus->buffer] >= nr_spilled)
			return 0;
		if (clock_ns(CLOCK_MONOTONIC) > deadline)
			return error_set(err, ETIMEDOUT,
					 "a record in the BPF ring was never finished");
		nanosleep(&pause, NULL);
	}
}

static void for_each_task_account(struct drain *drain, account_fn visit)
{
	const struct account_list *spills = &drain->spills[!drain->cpus->buffer];

	cpuset_for_each(cpu, drain->cpus->config->cpus) {
		const struct watched_cpu *watched = &drain->cpus->cpus[cpu];

		for (uint32_t number = ACCOUNT_FIRST; number < watched->nr_retired; number++)
			visit(drain, cpu,
			      programs_account(drain->cpus->programs,
					       watched->retired_base + number));
	}
	for (size_t i = 0; i < spills->count; i++)
		visit(drain, account_list_at(drain, spills, i)->cpu,
		      account_list_at(drain, spills, i));
}

/* Discards the counts of an account that spans a suspend, but keeps the task's exit. */
static void erase_if_spoiled(struct drain *drain, int cpu, struct account *account)
{
	if (!drain->cpus->cpus[cpu].retired_is_spoiled)
		return;
	account->switches = account->moves = 0;
	account->wait_ns = account->last_run_delay = 0;
	memset(account->readings, 0,
	       drain->cpus->programs->settings.nr_slots * sizeof(*account->readings));
	task_cache_clear(&drain->waits);
}

static void note_wait(struct drain *drain, int cpu, struct account *account)
{
	(void)cpu;
	if (account->last_run_delay && account->identity.ids.tid)
		waits_note(&drain->waits, account);
}

/* setuid() opens a new account, which can leave the previous one empty. */
static bool is_empty(const struct account *account, uint32_t nr_slots)
{
	for (uint32_t slot = 0; slot < nr_slots; slot++)
		if (account->readings[slot].enabled_ns || account->readings[slot].count)
			return false;
	return !account->switches && !account->moves && !account->wait_ns && !account->ended_ns;
}

/* A task that is counted only for its cgroup may have left it, and waited, in between. */
static bool is_seen_throughout(const struct settings *settings, const struct membership *targets)
{
	return !settings->only_targets || targets->process || targets->thread || targets->lineage;
}

static void deliver_task(struct drain *drain, int cpu, struct account *account)
{
	const struct settings *settings = &drain->cpus->programs->settings;
	const struct sink *sink = drain->cpus->config->sink;
	struct ledger_targets *targets = drain->targets;
	struct decoded decoded;

	if (is_empty(account, settings->nr_slots))
		return;
	if (drain->follows_waits && is_seen_throughout(settings, &account->targets))
		account->wait_ns += waits_claim_rest(&drain->waits, account);
	decode_account(drain, cpu, CORETALLY_ACCOUNT_TASKS, account, &decoded);
	targets_match(targets, &account->targets, decoded.owner.cgroup);
	/* The kernel goes on counting the descendants of a target that was removed. */
	if (settings->only_targets && !targets->nr_matches)
		decoded.credit.account = CORETALLY_ACCOUNT_FILTERED;
	sink->credit(sink->ctx, &decoded.credit, targets->matches, targets->nr_matches);

	account->cpu = (__u16)cpu;
	/* After a hidden switch an account can have a switch but no run time: no slice. */
	if (settings->grain == GRAIN_SLICE && decoded.credit.fields[FIELD_RUNTIME] &&
	    decoded.credit.account == CORETALLY_ACCOUNT_TASKS &&
	    !account_list_add(drain, &drain->slices, account))
		report_dropped(drain, DROP_SLICE, 1);
}

static void deliver_balance(struct drain *drain, int cpu)
{
	static const enum coretally_account kinds[] = {
		[ACCOUNT_TOTAL] = CORETALLY_ACCOUNT_TOTAL,
		[ACCOUNT_IDLE] = CORETALLY_ACCOUNT_IDLE,
		[ACCOUNT_FILTERED] = CORETALLY_ACCOUNT_FILTERED,
		[ACCOUNT_UNATTRIBUTED] = CORETALLY_ACCOUNT_UNATTRIBUTED,
	};
	const struct watched_cpu *watched = &drain->cpus->cpus[cpu];

	for (size_t number = 0; number < ARRAY_SIZE(kinds); number++)
		deliver_unowned(
			drain, cpu, kinds[number],
			programs_account(drain->cpus->programs, watched->retired_base + number));
	report_lost(drain, watched->retired.lost);
}

static void report_misses(struct drain *drain)
{
	static const enum drop_cause causes[NR_MISSES] = {
		[MISS_SWITCH] = DROP_HIDDEN_SWITCH, [MISS_READ] = DROP_FAILED_READ,
		[MISS_CHILD] = DROP_CHILD,	    [MISS_EXIT] = DROP_EXIT,
		[MISS_COMMAND] = DROP_COMMAND,	    [MISS_CGROUP] = DROP_CGROUP,
		[MISS_RENAME] = DROP_RENAME,	    [MISS_MOVE] = DROP_MOVE,
	};
	const __u64 *misses = drain->cpus->programs->skeleton->bss->misses;
	uint64_t skipped = programs_count_skipped(drain->cpus->programs);

	for (enum miss miss = 0; miss < NR_MISSES; miss++) {
		uint64_t count =
			__atomic_load_n(&misses[miss], __ATOMIC_RELAXED) - drain->misses[miss];

		drain->misses[miss] += count;
		report_dropped(drain, causes[miss], count);
		if (count && miss == MISS_CGROUP)
			drain->cgroups.missed_records = true;
	}
	if (skipped > drain->skipped) {
		report_dropped(drain, DROP_SKIPPED_HOOK, skipped - drain->skipped);
		drain->skipped = skipped;
		drain->cgroups.missed_records = true;
	}
}

int drain_run(struct drain *drain, struct coretally_error *err)
{
	const struct watched_cpus *cpus = drain->cpus;
	struct account_list *spills = &drain->spills[!cpus->buffer];
	uint64_t nr_spilled = 0, first_cut_ns = UINT64_MAX;
	int ret;

	cpuset_for_each(cpu, cpus->config->cpus) {
		const struct watched_cpu *watched = &cpus->cpus[cpu];

		if (watched->has_buffer)
			first_cut_ns =
				MIN(first_cut_ns,
				    programs_account(cpus->programs, watched->base)->opened_ns);
		if (!watched->nr_retired)
			continue;
		nr_spilled += watched->retired.spilled;
		if (!watched->retired_is_spoiled)
			deliver_balance(drain, cpu);
	}
	ret = read_ring(drain, nr_spilled, err);
	report_misses(drain);
	for_each_task_account(drain, erase_if_spoiled);
	if (drain->follows_waits)
		for_each_task_account(drain, note_wait);
	for_each_task_account(drain, deliver_task);
	free(spills->accounts);
	*spills = (struct account_list){ 0 };
	drain->spills_read[!cpus->buffer] = 0;
	slices_release(drain, first_cut_ns);
	report_dropped(drain, DROP_COMMAND, cmdline_reader_finish(&drain->exec_names.reader));

	cgroup_names_expire(&drain->cgroups);
	task_cache_sweep(&drain->exec_names.processes);
	/* Forget the threads while counting is paused, so that those waits are not counted. */
	if (cpus->counting)
		task_cache_sweep(&drain->waits);
	else
		task_cache_clear(&drain->waits);
	return ret;
}

int drain_open(struct drain *drain, const struct watched_cpus *cpus, struct ledger_targets *targets,
	       struct coretally_error *err)
{
	const struct programs *programs = cpus->programs;
	struct cpuset unwatched = cpus->config->machine->online;
	int failure;

	/* A thread's run_delay would include its waits on CPUs that are not watched. */
	cpuset_subtract(&unwatched, cpus->config->cpus);
	*drain = (struct drain){ .cpus = cpus,
				 .targets = targets,
				 .follows_waits =
					 programs->counts_wait && !cpuset_count(&unwatched) };
	exec_names_init(&drain->exec_names, cpus->config->opts);
	waits_init(&drain->waits);
	failure = cgroup_names_init(&drain->cgroups, programs, err);
	if (failure)
		return failure;

	libbpf_log_borrow(cpus->config->logger);
	drain->ring = ring_buffer__new(bpf_map__fd(programs->skeleton->maps.ring), on_record, drain,
				       NULL);
	failure = errno;
	libbpf_log_return();
	return drain->ring ? 0 : bpf_support_error(err, failure, "map the BPF ring");
}

void drain_close(struct drain *drain)
{
	ring_buffer__free(drain->ring);
	free(drain->spills[0].accounts);
	free(drain->spills[1].accounts);
	free(drain->slices.accounts);
	cgroup_names_clear(&drain->cgroups);
	task_cache_clear(&drain->exec_names.processes);
	cmdline_reader_close(&drain->exec_names.reader);
	task_cache_clear(&drain->waits);
}
