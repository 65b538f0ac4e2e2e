/* SPDX-License-Identifier: MIT */
/* Where the list's columns go on a screen of some width. */
#pragma once

#include "top/top.h"

#define SPLIT_COLUMNS 10

struct place {
	struct column column;
	int x, width; /* a space follows it */
};

struct layout {
	struct place *places; /* malloc'd, from left to right */
	size_t count;
	int scroll_x;  /* where the columns that scroll begin */
	bool has_more; /* some are past the right edge */
};

/* Fits @height entries from the first shown, and bounds top's first_column. 0 or -ENOMEM. */
int layout_make(struct layout *layout, struct top *top, size_t height);
