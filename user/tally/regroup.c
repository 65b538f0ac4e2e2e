// SPDX-License-Identifier: MIT
/* From snapshots back into a tally: to sum them, or to group their rows another way. */
#include "base/cleanup.h"
#include "tally/snapshot.h"

struct credit credit_of_row(const struct coretally_row *row, size_t nr_events,
			    struct raw_count *counts)
{
	for (size_t i = 0; i < nr_events; i++)
		counts[i] = (struct raw_count){ row->counts[i].raw, row->counts[i].enabled_ns,
						row->counts[i].running_ns };
	return (struct credit){
		.account = CORETALLY_ACCOUNT_TASKS,
		.owner = row->owner,
		.core_type = row->core_type,
		.runtime_ns = row->runtime_ns,
		.wait_ns = row->wait_ns,
		.switches = row->switches,
		.moves = row->moves,
		.counts = counts,
	};
}

static void add_row(struct tally *tally, enum coretally_account account,
		    const struct coretally_row *row, struct raw_count *counts)
{
	struct credit credit = credit_of_row(row, tally->schema->nr_events, counts);

	credit.account = account;
	tally_add(tally, &credit);
}

int tally_add_snapshot(struct tally *tally, const struct coretally_snapshot *snapshot)
{
	const struct coretally_summary *summary = &snapshot->summary;
	autofree struct raw_count *counts = calloc(summary->nr_events + 1, sizeof(*counts));
	struct tally_span *span = tally->span;
	int ret = 0;

	if (!counts)
		return -ENOMEM;
	span->interval_ns += summary->interval_ns;
	span->lost += summary->lost;
	drops_add(&span->drops, &snapshot->drops);
	for (size_t i = 0; i < summary->nr_rows; i++)
		add_row(tally, CORETALLY_ACCOUNT_TASKS, &snapshot->rows[i], counts);
	for (size_t type = 0; type < summary->nr_core_types; type++) {
		struct cpuset cpus;

		for (enum coretally_account account = 0; account < NR_ACCOUNTS; account++)
			if (account != CORETALLY_ACCOUNT_TASKS)
				add_row(tally, account,
					coretally_snapshot_account(snapshot, type, account),
					counts);
		span->types[type].blind_ns += snapshot->types[type].blind_ns;
		if (!cpuset_parse(snapshot->types[type].cpus, &cpus, NULL))
			cpuset_unite(&span->types[type].cpus, &cpus);
	}
	for (size_t i = 0; !ret && i < summary->nr_device_counts; i++)
		ret = tally_add_device(tally, &snapshot->devices[i].device);
	return ret;
}

/* A thread's row would not do for comm, user or cgroup: it has only the latest of each. */
static bool tells_apart(enum coretally_by fine, enum coretally_by coarse)
{
	return coarse == fine || coarse == CORETALLY_BY_TYPE ||
	       (fine == CORETALLY_BY_THREAD && coarse == CORETALLY_BY_PROCESS) ||
	       (fine == CORETALLY_BY_PART && coarse > CORETALLY_BY_CPU && coarse < fine);
}

int coretally_snapshot_regroup(const struct coretally_snapshot *snapshot, enum coretally_by by,
			       struct coretally_snapshot **regrouped, struct coretally_error *err)
{
	struct tally *tally;
	int ret;

	if (!tells_apart(snapshot->summary.by, by))
		return error_hint(err,
				  error_input(err, "the snapshot's rows are too coarse for that"),
				  "open the session with that grouping, or with CORETALLY_BY_PART");
	tally = tally_new(snapshot->schema, by);
	ret = tally ? tally_add_snapshot(tally, snapshot) : -ENOMEM;
	if (!ret)
		ret = tally_snapshot(tally, snapshot->summary.time_ns,
				     snapshot->summary.unix_time_ns, regrouped);
	tally_free(tally);
	return ret ? error_no_memory(err) : 0;
}
