// SPDX-License-Identifier: MIT
#include "base/number.h"
#include "tally/tally.h"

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
