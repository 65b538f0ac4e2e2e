// SPDX-License-Identifier: MIT
#include "output/names.h"

const char *status_name(enum coretally_status status)
{
	static const char *const names[] = {
		[CORETALLY_COUNTED] = "counted",
		[CORETALLY_ESTIMATED] = "estimated",
		[CORETALLY_NOT_COUNTED] = "not-counted",
		[CORETALLY_UNSUPPORTED] = "unsupported",
	};

	return names[status];
}

const char *account_name(enum coretally_account account)
{
	static const char *const names[] = {
		[CORETALLY_ACCOUNT_TOTAL] = "total",
		[CORETALLY_ACCOUNT_TASKS] = "tasks",
		[CORETALLY_ACCOUNT_IDLE] = "idle",
		[CORETALLY_ACCOUNT_FILTERED] = "filtered",
		[CORETALLY_ACCOUNT_UNATTRIBUTED] = "unattributed",
	};

	return names[account];
}
