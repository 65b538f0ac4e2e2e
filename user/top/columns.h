/* SPDX-License-Identifier: MIT */
/* The view's columns as the screen shows them: as rates, and a metric once for each core type. */
#pragma once

#include "view/columns.h"

/* The columns of numbers, from left to right. Returns false past the last. */
bool screen_column_at(const struct coretally_snapshot *snapshot, size_t position,
		      struct column *column);

bool column_is_ipc(const struct coretally_snapshot *snapshot, struct column column);

/* The heading's two lines. They are not yet safe for a terminal. */
const char *screen_title(const struct coretally_snapshot *snapshot, struct column column);
struct cell screen_unit(const struct coretally_snapshot *snapshot, struct column column);

/* At most six columns, with "~" before an estimate. */
struct cell screen_format(enum column_kind kind, struct value value);
