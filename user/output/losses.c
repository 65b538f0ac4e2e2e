// SPDX-License-Identifier: MIT
#include "output/losses.h"

#include <inttypes.h>

#include "output/format.h"

void losses_print(FILE *out, const char *prefix, const struct coretally_snapshot *snapshot)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	const struct coretally_core_type *type;

	if (summary->lost)
		fprintf(out,
			"%slost %" PRIu64
			" time slices, whose counts are unattributed; raise --spill-bytes\n",
			prefix, summary->lost);
	if (summary->dropped)
		fprintf(out,
			"%sdropped %" PRIu64
			" record%s: not every switch, name, move or child was seen\n",
			prefix, summary->dropped, summary->dropped == 1 ? "" : "s");
	for (size_t i = 0; (type = coretally_snapshot_core_type(snapshot, i)); i++)
		if (type->blind_ns)
			fprintf(out,
				"%sblind for %s on %s: a CPU came online before its counters did\n",
				prefix, format_duration(type->blind_ns).text, type->name);
}
