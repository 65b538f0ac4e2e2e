// SPDX-License-Identifier: MIT
#include "history/last_users.h"

#include "history/period.h"

struct last_user {
	uint64_t as_of_ns;
	uid_t uid;
};

struct table last_users_of(const struct coretally_snapshot *snapshot)
{
	struct table last_users = { .value_size = sizeof(struct last_user) };
	const struct coretally_row *row;

	for (size_t i = 0; (row = coretally_snapshot_row(snapshot, i)); i++) {
		struct process_key key = { row->owner->pid, row->owner->start_ns };
		struct last_user *last = table_insert(&last_users, &key, sizeof(key), NULL);

		if (!last) {
			table_clear(&last_users); /* which censors every owner */
			break;
		}
		if (row->owner->as_of_ns >= last->as_of_ns)
			*last = (struct last_user){ row->owner->as_of_ns, row->owner->uid };
	}
	return last_users;
}

struct coretally_owner last_users_censor(const struct table *last_users,
					 const struct coretally_owner *owner)
{
	struct process_key key = { owner->pid, owner->start_ns };
	const struct last_user *last = table_find(last_users, &key, sizeof(key));
	struct coretally_owner censored = *owner;

	if (!last || last->uid != owner->uid)
		censored.exe = censored.cmdline = NULL;
	return censored;
}
