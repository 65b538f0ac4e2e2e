/* SPDX-License-Identifier: MIT */
/* Readings: one line of a snapshot's balance sheet, laid out flat. */
#pragma once

#include <coretally.h>

/* Takes over @snapshot, also on failure. Returns 0 or -ENOMEM. */
int reading_new(struct coretally_snapshot *snapshot, enum coretally_account account,
		struct coretally_reading **reading);
