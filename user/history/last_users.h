/* SPDX-License-Identifier: MIT */
/*
 * All the parts of a process in a snapshot carry its latest executable and command line. If it
 * has gone on as another user, those may be that user's, and the earlier one must not learn them.
 */
#pragma once

#include "base/table.h"
#include "coretally.h"

/* The user that each process ended @snapshot as. Free it with table_clear(). */
struct table last_users_of(const struct coretally_snapshot *snapshot);

/* A copy of @owner, with no executable or command line unless its user is the last. */
struct coretally_owner last_users_censor(const struct table *last_users,
					 const struct coretally_owner *owner);
