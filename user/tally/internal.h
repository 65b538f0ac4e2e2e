/* SPDX-License-Identifier: MIT */
/* The inside of a tally, which a snapshot is made from. */
#pragma once

#include "tally/tally.h"

#define NR_ACCOUNTS (CORETALLY_ACCOUNT_UNATTRIBUTED + 1)

struct tally_owner {
	struct coretally_owner owner; /* its strings are the tally's */
	uint64_t first_seen_ns;
	uint64_t runtime_ns;
	struct sums *by_type[]; /* NULL where it did not run */
};

struct tally_device {
	struct coretally_event event;
	struct coretally_device_count device;
};

struct tally {
	struct schema *schema;
	enum coretally_by by;
	struct table strings, owners, devices;
	struct tally_span *span;
	struct sums *accounts; /* NR_ACCOUNTS for each core type */
};

struct sums *tally_account(const struct tally *tally, size_t type, enum coretally_account account);

/* Points @owner's strings at copies in @strings. */
bool owner_intern(struct coretally_owner *owner, struct table *strings);
