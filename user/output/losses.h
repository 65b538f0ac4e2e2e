/* SPDX-License-Identifier: MIT */
/* What a snapshot missed, in words. */
#pragma once

#include <coretally.h>

/* Prints a line, after @prefix, for lost slices, dropped records and blind time, if there are any.
 */
void losses_print(FILE *out, const char *prefix, const struct coretally_snapshot *snapshot);
