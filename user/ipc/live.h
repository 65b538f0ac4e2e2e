/* SPDX-License-Identifier: MIT */
/* Snapshots on the wire: the server sends several, and the client sums them into one. */
#pragma once

#include "ipc/codec.h"
#include "ipc/targets.h"

/* Unless @viewer is root, only their rows go, as the whole of the balance sheet. */
void put_snapshot(struct item_stream *stream, const struct coretally_snapshot *snapshot,
		  uid_t viewer);

struct live_sum {
	const struct live_targets *targets;
	struct tally *tally;
	uint64_t time_ns, unix_time_ns;
};

/* Adds the message that follows @message. The sum starts afresh with each schema. */
void live_sum_add(struct live_sum *sum, struct item_stream *stream, enum message message);
