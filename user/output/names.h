/* SPDX-License-Identifier: MIT */
/* The words for the library's enums and events, the same in every format. */
#pragma once

#include <coretally.h>

const char *status_name(enum coretally_status status);
const char *account_name(enum coretally_account account);

/* The events' names as typed, ended by NULL; a repeated one gets #2, #3 and so on. */
int event_keys_make(const struct coretally_snapshot *snapshot, char ***keys);
void event_keys_free(char **keys);
