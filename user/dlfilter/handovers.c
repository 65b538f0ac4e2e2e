// SPDX-License-Identifier: MIT
#include "dlfilter/handovers.h"

#include <errno.h>
#include <stdlib.h>

#include "base/array.h"

static int compare_handovers(const void *left, const void *right)
{
	const struct handover *a = left, *b = right;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return (a->time > b->time) - (a->time < b->time);
}

int handovers_read(struct handovers *handovers, const struct recording *recording)
{
	struct bytes records = recording->records;
	struct handover next;

	while (recording_next_handover(&records, &next)) {
		if (array_add(handovers->items, handovers->count, next))
			return -ENOMEM;
	}
	if (handovers->count)
		qsort(handovers->items, handovers->count, sizeof(next), compare_handovers);
	return 0;
}

void handovers_clear(struct handovers *handovers)
{
	free(handovers->items);
	*handovers = (struct handovers){ 0 };
}

uint64_t handovers_find(const struct handovers *handovers, int32_t tid, uint64_t time)
{
	const struct handover moment = { tid, time };
	size_t low = 0, high = handovers->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_handovers(&handovers->items[middle], &moment) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && handovers->items[low - 1].tid == tid ? handovers->items[low - 1].time : 0;
}
