// SPDX-License-Identifier: MIT
#include "tally/sums.h"

#include <string.h>

#include "base/number.h"

struct credit credit_of_row(const struct coretally_row *row, size_t nr_events,
			    struct raw_count *counts)
{
	struct credit credit = { CORETALLY_ACCOUNT_TASKS, row->owner, row->core_type,
				 .counts = counts };

	for_each_field(id)
		credit.fields[id] = row_field(row, id);
	for (size_t i = 0; i < nr_events; i++)
		counts[i] = raw_count_of(&row->counts[i]);
	return credit;
}

struct credit credit_of_sums(const struct sums *sums, const struct coretally_owner *owner,
			     size_t core_type)
{
	struct credit credit = { CORETALLY_ACCOUNT_TASKS, owner, core_type,
				 .counts = sums->counts };

	memcpy(credit.fields, sums->fields, sizeof(credit.fields));
	return credit;
}

bool credit_is_empty(const struct credit *credit, size_t nr_events)
{
	for_each_field(id)
		if (credit->fields[id])
			return false;
	for (size_t i = 0; credit->counts && i < nr_events; i++)
		if (credit->counts[i].raw)
			return false;
	return true;
}

void sums_add(struct sums *sums, const struct credit *credit, size_t nr_events)
{
	for_each_field(id)
		sums->fields[id] += credit->fields[id];
	for (size_t i = 0; credit->counts && i < nr_events; i++)
		raw_count_add(&sums->counts[i], credit->counts[i]);
}

void sums_add_row(struct sums *sums, const struct coretally_row *row, size_t nr_events)
{
	for_each_field(id)
		sums->fields[id] += row_field(row, id);
	for (size_t i = 0; i < nr_events; i++)
		raw_count_add(&sums->counts[i], raw_count_of(&row->counts[i]));
}

struct coretally_count count_scale(const struct raw_count *count, bool supported)
{
	struct coretally_count scaled = { .raw = count->raw,
					  .enabled_ns = count->enabled_ns,
					  .running_ns = count->running_ns };

	if (!supported) {
		scaled.status = CORETALLY_UNSUPPORTED;
	} else if (!count->running_ns) {
		scaled.status = CORETALLY_NOT_COUNTED;
	} else if (count->running_ns >= count->enabled_ns) {
		scaled.status = CORETALLY_COUNTED;
		scaled.value = count->raw;
	} else {
		scaled.status = CORETALLY_ESTIMATED;
		scaled.value = number_scale(count->raw, count->enabled_ns, count->running_ns);
	}
	return scaled;
}

struct coretally_row credit_scale(const struct credit *credit, const struct schema *schema,
				  struct coretally_count *counts)
{
	struct coretally_row row = { credit->owner, credit->core_type, .counts = counts };

	for_each_field(id)
		row_set_field(&row, id, credit->fields[id]);
	for (size_t i = 0; i < schema->nr_events; i++)
		counts[i] = count_scale(&credit->counts[i],
					schema_supports(schema, credit->core_type, i));
	return row;
}

void count_add(struct coretally_count *sum, const struct coretally_count *part)
{
	if (part->status == CORETALLY_UNSUPPORTED)
		return;
	if (sum->status == CORETALLY_UNSUPPORTED)
		sum->status = part->status;
	else if (sum->status != part->status)
		sum->status = CORETALLY_ESTIMATED;
	sum->value += part->value;
	sum->raw += part->raw;
	sum->enabled_ns += part->enabled_ns;
	sum->running_ns += part->running_ns;
}
