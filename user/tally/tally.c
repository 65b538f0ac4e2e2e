// SPDX-License-Identifier: MIT
#include "tally/internal.h"

#include <stdlib.h>
#include <string.h>

struct device_key {
	const char *event, *pmu;
	long cpu;
	size_t repeat;
};

static size_t accounts_size(const struct schema *schema)
{
	return schema->nr_types * NR_ACCOUNTS * sums_size(schema->nr_events);
}

static size_t span_size(const struct schema *schema)
{
	return offsetof(struct tally_span, types) +
	       schema->nr_types * sizeof(((struct tally_span *)NULL)->types[0]);
}

struct tally *tally_new(struct schema *schema, enum coretally_by by)
{
	struct tally *tally = calloc(1, sizeof(*tally));

	if (!tally)
		return NULL;
	tally->schema = schema_ref(schema);
	tally->by = by;
	tally->owners.value_size =
		sizeof(struct tally_owner) + schema->nr_types * sizeof(struct sums *);
	tally->devices.value_size = sizeof(struct tally_device);
	tally->span = calloc(1, span_size(schema));
	tally->accounts = calloc(1, accounts_size(schema) + 1);
	if (!tally->span || !tally->accounts) {
		tally_free(tally);
		return NULL;
	}
	return tally;
}

static void drop_rows(struct tally *tally)
{
	struct tally_owner *entry;

	table_for_each(entry, &tally->owners)
		for (size_t type = 0; type < tally->schema->nr_types; type++)
			free(entry->by_type[type]);
	table_clear(&tally->owners);
	table_clear(&tally->devices);
	table_clear(&tally->strings);
}

void tally_clear(struct tally *tally)
{
	drop_rows(tally);
	memset(tally->span, 0, span_size(tally->schema));
	memset(tally->accounts, 0, accounts_size(tally->schema));
}

void tally_free(struct tally *tally)
{
	if (!tally)
		return;
	drop_rows(tally);
	free(tally->span);
	free(tally->accounts);
	schema_unref(tally->schema);
	free(tally);
}

struct tally_span *tally_span(struct tally *tally)
{
	return tally->span;
}

struct sums *tally_account(const struct tally *tally, size_t type, enum coretally_account account)
{
	return sums_at(tally->accounts, type * NR_ACCOUNTS + account, tally->schema->nr_events);
}

static bool intern(const char **string, struct table *strings)
{
	return !*string || (*string = table_intern(strings, *string));
}

bool owner_intern(struct coretally_owner *owner, struct table *strings)
{
	return intern(&owner->comm, strings) && intern(&owner->thread_comm, strings) &&
	       intern(&owner->cgroup, strings) && intern(&owner->exe, strings) &&
	       intern(&owner->cmdline, strings);
}

/* Credits come in any order: names are the latest seen, the parent the earliest. */
static void merge_owner(struct tally_owner *entry, const struct coretally_owner *seen)
{
	struct coretally_owner before = entry->owner, *owner = &entry->owner;
	const struct coretally_owner *earliest =
		seen->as_of_ns < entry->first_seen_ns ? seen : &before;
	const struct coretally_owner *other = seen;

	if (seen->as_of_ns >= before.as_of_ns) {
		*owner = *seen;
		other = &before;
	}
	owner->ppid = earliest->ppid;
	owner->parent_start_ns = earliest->parent_start_ns;
	if (earliest == seen)
		entry->first_seen_ns = seen->as_of_ns;
	if (other->end_ns > owner->end_ns)
		owner->end_ns = other->end_ns;
	if (!owner->exe)
		owner->exe = other->exe;
	if (!owner->cmdline)
		owner->cmdline = other->cmdline;
}

static struct sums *row_for(struct tally *tally, const struct credit *credit)
{
	struct coretally_owner owner = owner_as_grouped(credit->owner, tally->by);
	struct tally_owner *entry;
	struct owner_key key;
	struct sums **row;
	bool added;

	if (!owner_intern(&owner, &tally->strings))
		return NULL;
	key = owner_key(&owner, tally->by);
	entry = table_insert(&tally->owners, &key, sizeof(key), &added);
	if (!entry)
		return NULL;
	if (added) {
		entry->owner = owner;
		entry->first_seen_ns = owner.as_of_ns;
	} else {
		merge_owner(entry, &owner);
	}
	row = &entry->by_type[credit->core_type];
	if (!*row)
		*row = calloc(1, sums_size(tally->schema->nr_events));
	if (*row)
		entry->runtime_ns += credit->fields[FIELD_RUNTIME];
	return *row;
}

void tally_add(struct tally *tally, const struct credit *credit)
{
	enum coretally_account account = credit->account;

	if (account == CORETALLY_ACCOUNT_TASKS) {
		struct sums *row = row_for(tally, credit);

		if (row) {
			sums_add(row, credit, tally->schema->nr_events);
		} else {
			account = CORETALLY_ACCOUNT_UNATTRIBUTED;
			tally->span->lost++;
		}
	}
	sums_add(tally_account(tally, credit->core_type, account), credit,
		 tally->schema->nr_events);
}

bool device_copy(struct tally_device *copy, const struct coretally_device_count *device,
		 struct table *strings)
{
	*copy = (struct tally_device){ *device->event, *device };
	copy->device.event = &copy->event;
	return intern(&copy->device.pmu, strings) && intern(&copy->event.name, strings) &&
	       intern(&copy->event.unit, strings);
}

int tally_add_device(struct tally *tally, const struct coretally_device_count *device)
{
	struct raw_count sum = raw_count_of(&device->count);
	struct tally_device seen, *entry;
	struct device_key key;

	if (!device_copy(&seen, device, &tally->strings))
		return -ENOMEM;
	key = (struct device_key){ seen.event.name, seen.device.pmu, device->cpu, device->repeat };
	entry = table_insert(&tally->devices, &key, sizeof(key), NULL);
	if (!entry)
		return -ENOMEM;
	if (!device->is_snapshot)
		raw_count_add(&sum, raw_count_of(&entry->device.count));
	*entry = seen;
	entry->device.event = &entry->event;
	entry->device.count = count_scale(&sum, device->count.status != CORETALLY_UNSUPPORTED);
	return 0;
}
