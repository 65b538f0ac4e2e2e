/* SPDX-License-Identifier: MIT */
/* What a snapshot missed, in words. */
#pragma once

#include <coretally.h>

/* Prints a line, after @prefix, for each of lost slices, dropped records and blind time. */
void losses_print(FILE *out, const char *prefix, const struct coretally_snapshot *snapshot);
