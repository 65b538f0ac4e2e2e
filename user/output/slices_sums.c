// SPDX-License-Identifier: MIT
#include "output/slices_sums.h"

#include <string.h>

#include "tally/sums.h"

struct total {
	uint64_t thread_start_ns;
	bool started, ended, in_ring;
	struct coretally_count sums[];
};

void slice_sums_init(struct slice_sums *sums, size_t nr_events, bool per_thread)
{
	*sums = (struct slice_sums){
		.totals.value_size =
			sizeof(struct total) + nr_events * sizeof(struct coretally_count),
		.nr_events = nr_events,
		.per_thread = per_thread,
	};
}

void slice_sums_clear(struct slice_sums *sums)
{
	table_clear(&sums->totals);
	memset(sums->ended, 0, sizeof(sums->ended));
}

/* Takes the place of the oldest, which goes unless a new thread has its tid by now. */
static void retire(struct slice_sums *sums, struct total *total)
{
	void **place = &sums->ended[sums->next_ended++ % ENDED_THREADS_KEPT];
	struct total *oldest = *place;

	if (oldest && oldest->ended)
		table_remove(&sums->totals, oldest);
	else if (oldest)
		oldest->in_ring = false;
	total->in_ring = true;
	*place = total;
}

/*
 * A thread's last slice can go unseen, on a CPU that is not watched. Keying by tid alone bounds
 * what is left behind. Threads outside our PID namespace have no tid, only a start time.
 */
static struct total *thread_total(struct slice_sums *sums, const struct coretally_owner *owner)
{
	const uint64_t key[] = { owner->tid, owner->tid ? 0 : owner->thread_start_ns };
	struct total *total = table_insert(&sums->totals, key, sizeof(key), NULL);

	if (!total)
		return NULL;
	if (total->thread_start_ns != owner->thread_start_ns) {
		total->started = total->ended = false;
		total->thread_start_ns = owner->thread_start_ns;
	}
	total->ended |= owner->thread_end_ns != 0;
	if (total->ended && !total->in_ring)
		retire(sums, total);
	return total;
}

const struct coretally_count *slice_sums_add(struct slice_sums *sums,
					     const struct coretally_row *row)
{
	const struct coretally_owner *owner = row->owner;
	struct total *total;

	total = sums->per_thread ?
			thread_total(sums, owner) :
			table_insert(&sums->totals, &owner->cpu, sizeof(owner->cpu), NULL);
	if (!total)
		return NULL;
	for (size_t i = 0; i < sums->nr_events; i++) {
		if (!total->started)
			total->sums[i] =
				(struct coretally_count){ .status = CORETALLY_UNSUPPORTED };
		count_add(&total->sums[i], &row->counts[i]);
	}
	total->started = true;
	return total->sums;
}
