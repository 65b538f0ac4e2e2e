/* SPDX-License-Identifier: MIT */
/* Who else may hold the PMU's counters. The kernel does not say, so these are suspects. */
#pragma once

struct holders {
	char text[400]; /* a clause for a message, with the remedy */
};

struct holders holders_find(void);
