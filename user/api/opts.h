/* SPDX-License-Identifier: MIT */
/* Options structs that carry their size. */
#pragma once

#include <coretally.h>

/*
 * Copies the caller's options, which may be NULL, older or newer, into ours. What they lack is
 * zero; a field that we do not know must be zero too.
 */
int opts_copy(void *ours, size_t our_size, const void *theirs, struct coretally_error *err);
