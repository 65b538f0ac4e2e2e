// SPDX-License-Identifier: MIT
#include "output/names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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

static char *event_key(const struct coretally_snapshot *snapshot, size_t index)
{
	const char *name = coretally_snapshot_event(snapshot, index)->name;
	int ordinal = 1;
	char *key;

	for (size_t earlier = 0; earlier < index; earlier++)
		ordinal += strcmp(coretally_snapshot_event(snapshot, earlier)->name, name) == 0;
	if (ordinal == 1)
		return strdup(name);
	return asprintf(&key, "%s#%d", name, ordinal) < 0 ? NULL : key;
}

int event_keys_make(const struct coretally_snapshot *snapshot, char ***keys)
{
	size_t count = coretally_snapshot_summary(snapshot)->nr_events;
	char **made = calloc(count + 1, sizeof(*made));

	if (!made)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		made[i] = event_key(snapshot, i);
		if (!made[i]) {
			event_keys_free(made);
			return -ENOMEM;
		}
	}
	*keys = made;
	return 0;
}

void event_keys_free(char **keys)
{
	for (char **key = keys; key && *key; key++)
		free(*key);
	free(keys);
}
