// SPDX-License-Identifier: MIT
#include "events/names.h"

#include "events/source.h"

int names_walk(const struct name_walk *walk)
{
	const struct machine *machine = walk->resolver->machine;
	int ret = generic_walk(walk);

	for (size_t i = 0; !ret && i < machine->nr_pmus; i++)
		ret = sysfs_walk(walk, &machine->pmus[i]) ?: vendor_walk(walk, &machine->pmus[i]);
	ret = ret ?: builtin_metric_walk(walk);
	return ret ?: libpfm_walk(walk) ?: tracepoint_walk(walk);
}
