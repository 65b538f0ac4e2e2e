// SPDX-License-Identifier: MIT
#include "top/top.h"

#include "base/error.h"

/* A server that was restarted may count other events, or on other core types. */
static bool same_columns(const struct coretally_snapshot *a, const struct coretally_snapshot *b)
{
	const struct coretally_summary *x = coretally_snapshot_summary(a);
	const struct coretally_summary *y = coretally_snapshot_summary(b);

	return x->nr_core_types == y->nr_core_types && x->nr_events == y->nr_events &&
	       x->nr_metrics == y->nr_metrics && x->has_moves == y->has_moves &&
	       x->has_wait == y->has_wait;
}

static int remember(struct top *top, struct coretally_error *err)
{
	struct coretally_snapshot *processes;
	int ret = coretally_snapshot_regroup(top->snapshot, CORETALLY_BY_PROCESS, &processes, err);

	if (ret)
		return ret;
	ret = recent_add(&top->recent, processes, top->inside ? &top->opened : NULL);
	coretally_snapshot_free(processes);
	return ret ? error_no_memory(err) : 0;
}

static int rebuild(struct top *top, struct coretally_error *err)
{
	const struct list_spec spec = {
		.by = top->inside ? CORETALLY_BY_THREAD : top->by,
		.order = top->order,
		.filter = top->filter,
		.process = top->inside ? &top->opened : NULL,
	};

	return top->snapshot ? list_rebuild(&top->list, top->snapshot, &spec, err) : 0;
}

int top_update(struct top *top, struct coretally_snapshot *snapshot, struct coretally_error *err)
{
	int ret;

	if (top->paused && top->snapshot) {
		coretally_snapshot_free(snapshot);
		return 0;
	}
	if (top->snapshot && !same_columns(top->snapshot, snapshot)) {
		recent_clear(&top->recent);
		top->order = (struct order){ 0 };
		top->first_column = 0;
	}
	coretally_snapshot_free(top->snapshot);
	top->snapshot = snapshot;
	ret = remember(top, err);
	return ret ? ret : rebuild(top, err);
}

bool top_relist(struct top *top)
{
	struct coretally_error err;

	if (rebuild(top, &err) == 0)
		return true;
	snprintf(top->note, sizeof(top->note), "%.500s", err.message);
	return false;
}

void top_clear(struct top *top)
{
	list_clear(&top->list);
	recent_clear(&top->recent);
	coretally_snapshot_free(top->snapshot);
	top->snapshot = NULL;
}
