// SPDX-License-Identifier: MIT
#include "collect/ledger/task_cache.h"

#include <errno.h>
#include <signal.h>

#define MIN_SWEEP_STEP 256

struct census_key {
	int64_t id;
	uint64_t start_ns;
};

void *census_find(const struct census *census, pid_t id, uint64_t start_ns)
{
	const struct census_key key = { id, start_ns };

	return table_find(&census->table, &key, sizeof(key));
}

void *census_insert(struct census *census, pid_t id, uint64_t start_ns, bool *added)
{
	const struct census_key key = { id, start_ns };

	return table_insert(&census->table, &key, sizeof(key), added);
}

static void forget(struct census *census, void *value)
{
	if (census->release)
		census->release(value);
	table_remove(&census->table, value);
}

/* Of two entries with one id, the older is gone although the id answers. */
static bool is_gone(const struct census_key *key, struct table *newest)
{
	const uint64_t *newest_start = table_find(newest, &key->id, sizeof(key->id));

	return (newest_start && *newest_start > key->start_ns) ||
	       (kill((pid_t)key->id, 0) && errno == ESRCH);
}

/* A task that is gone may have counts in the open page, so it is kept until the next sweep. */
void census_sweep(struct census *census)
{
	struct table newest = { .value_size = sizeof(uint64_t) };
	struct census_entry *entry;
	size_t living = 0;

	if (census->table.count < census->sweep_at)
		return;
	table_for_each(entry, &census->table) {
		const struct census_key *key = table_key(&census->table, entry);
		uint64_t *start_ns = table_insert(&newest, &key->id, sizeof(key->id), NULL);

		if (start_ns && key->start_ns > *start_ns)
			*start_ns = key->start_ns;
	}
	table_for_each(entry, &census->table) {
		if (entry->gone) {
			forget(census, entry);
			continue;
		}
		entry->gone = is_gone(table_key(&census->table, entry), &newest);
		living += !entry->gone;
	}
	table_clear(&newest);
	census->sweep_at = census->table.count + living + MIN_SWEEP_STEP;
}

void census_clear(struct census *census)
{
	void *value;

	table_for_each(value, &census->table)
		forget(census, value);
	table_clear(&census->table);
	census->sweep_at = 0;
}
