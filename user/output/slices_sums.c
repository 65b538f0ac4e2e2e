// SPDX-License-Identifier: MIT
#include "output/slices_sums.h"

#include <string.h>

#include "output/value.h"

struct account {
	uint64_t thread_start_ns;
	bool ended, in_ring;
	struct running_sum sums[];
};

void slice_sums_init(struct slice_sums *sums, size_t nr_events, bool per_thread)
{
	*sums = (struct slice_sums){
		.accounts.value_size =
			sizeof(struct account) + nr_events * sizeof(struct running_sum),
		.nr_events = nr_events,
		.per_thread = per_thread,
	};
}

void slice_sums_clear(struct slice_sums *sums)
{
	table_clear(&sums->accounts);
	memset(sums->ended, 0, sizeof(sums->ended));
}

/* Takes the place of the oldest, which goes unless a new thread has its tid by now. */
static void retire(struct slice_sums *sums, struct account *account)
{
	void **place = &sums->ended[sums->next_ended++ % ENDED_THREADS_KEPT];
	struct account *oldest = *place;

	if (oldest && oldest->ended)
		table_remove(&sums->accounts, oldest);
	else if (oldest)
		oldest->in_ring = false;
	account->in_ring = true;
	*place = account;
}

/*
 * A thread's last slice can go unseen, on a CPU that is not watched. Keying by tid alone bounds
 * what is left behind. Threads outside our PID namespace have no tid, only a start time.
 */
static struct account *thread_account(struct slice_sums *sums, const struct coretally_owner *owner)
{
	const uint64_t key[] = { owner->tid, owner->tid ? 0 : owner->thread_start_ns };
	struct account *account = table_insert(&sums->accounts, key, sizeof(key), NULL);

	if (!account)
		return NULL;
	if (account->thread_start_ns != owner->thread_start_ns) {
		memset(account->sums, 0, sums->nr_events * sizeof(*account->sums));
		account->ended = false;
		account->thread_start_ns = owner->thread_start_ns;
	}
	account->ended |= owner->thread_end_ns != 0;
	if (account->ended && !account->in_ring)
		retire(sums, account);
	return account;
}

const struct running_sum *slice_sums_add(struct slice_sums *sums, const struct coretally_row *row)
{
	const struct coretally_owner *owner = row->owner;
	struct account *account;

	account = sums->per_thread ?
			  thread_account(sums, owner) :
			  table_insert(&sums->accounts, &owner->cpu, sizeof(owner->cpu), NULL);
	if (!account)
		return NULL;
	for (size_t i = 0; i < sums->nr_events; i++) {
		const struct coretally_count *count = &row->counts[i];
		struct running_sum *sum = &account->sums[i];

		if (status_has_value(count->status)) {
			sum->value += count->value;
			sum->has_value = true;
		}
		sum->inexact |= count->status == CORETALLY_ESTIMATED ||
				count->status == CORETALLY_NOT_COUNTED;
	}
	return account->sums;
}
