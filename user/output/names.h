/* SPDX-License-Identifier: MIT */
/* The words for the library's enums, the same in every format. */
#pragma once

#include <coretally.h>

const char *status_name(enum coretally_status status);
const char *account_name(enum coretally_account account);
