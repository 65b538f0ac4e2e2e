// SPDX-License-Identifier: MIT
/* From snapshots back into a tally: to sum them, or to group their rows another way. */
#include "base/cleanup.h"
#include "tally/snapshot.h"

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

int coretally_snapshot_regroup(const struct coretally_snapshot *snapshot, enum coretally_by by,
			       struct coretally_snapshot **regrouped, struct coretally_error *err)
{
	struct tally *tally;
	int ret;

	if (!grouping_is_valid(by) || !grouping_refines(snapshot->summary.by, by))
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
