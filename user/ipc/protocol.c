// SPDX-License-Identifier: MIT
#include "ipc/protocol.h"

#include <stdlib.h>

#include "base/array.h"

#define MAX_ERRNO 4095

int put_ending(struct wire *wire, const struct coretally_error *err)
{
	wire_put(wire, err ? MESSAGE_ERROR : MESSAGE_END);
	if (err) {
		wire_put(wire, (uint64_t)-err->code);
		wire_put_string(wire, err->message);
		wire_put_string(wire, err->hint);
	}
	return wire_flush(wire);
}

int get_error(struct wire *wire, struct coretally_error *err)
{
	int code = (int)wire_get_up_to(wire, MAX_ERRNO) ?: EIO;

	code = error_set(err, code, "%s", wire_get_string(wire));
	return error_hint(err, code, "%s", wire_get_string(wire));
}

static void put_strings(struct wire *wire, const char *const *strings, size_t count)
{
	wire_put(wire, count);
	for (size_t i = 0; i < count; i++)
		wire_put_string(wire, strings[i]);
}

void put_query(struct wire *wire, const struct history_query *query)
{
	wire_put(wire, (uint64_t)query->since);
	wire_put(wire, (uint64_t)query->until);
	wire_put(wire, (uint64_t)query->now);
	wire_put(wire, (uint64_t)query->step_ns);
	wire_put(wire, (uint64_t)query->step_origin);
	wire_put(wire, query->tree);
	wire_put(wire, query->nr_pids);
	for (size_t i = 0; i < query->nr_pids; i++)
		wire_put(wire, (uint64_t)query->pids[i]);
	wire_put(wire, query->nr_uids);
	for (size_t i = 0; i < query->nr_uids; i++)
		wire_put(wire, query->uids[i]);
	put_strings(wire, query->comms, query->nr_comms);
	put_strings(wire, query->cgroups, query->nr_cgroups);
}

/* Reads a list's length, and allocates it. */
static void *get_list(struct wire *wire, size_t *count, size_t item_size)
{
	size_t wanted = wire_get_up_to(wire, HISTORY_MAX_TERMS);
	void *items = calloc(wanted + 1, item_size);

	if (!items)
		wire_fail(wire, ENOMEM);
	*count = items ? wanted : 0;
	return items;
}

static const char *const *get_strings(struct wire *wire, size_t *count)
{
	const char **strings = get_list(wire, count, sizeof(*strings));

	for (size_t i = 0; i < *count; i++)
		strings[i] = wire_get_string(wire);
	return strings;
}

void get_query(struct wire *wire, struct history_query *query)
{
	pid_t *pids;
	uid_t *uids;

	query->since = (int64_t)wire_get_up_to(wire, INT64_MAX);
	query->until = (int64_t)wire_get_up_to(wire, INT64_MAX);
	query->now = (int64_t)wire_get_up_to(wire, INT64_MAX);
	query->step_ns = (int64_t)wire_get_up_to(wire, INT64_MAX);
	query->step_origin = (int64_t)wire_get(wire);
	query->tree = wire_get_up_to(wire, 1);
	query->pids = pids = get_list(wire, &query->nr_pids, sizeof(*pids));
	for (size_t i = 0; i < query->nr_pids; i++)
		pids[i] = (pid_t)wire_get_up_to(wire, INT32_MAX);
	query->uids = uids = get_list(wire, &query->nr_uids, sizeof(*uids));
	for (size_t i = 0; i < query->nr_uids; i++)
		uids[i] = (uid_t)wire_get_up_to(wire, UINT32_MAX);
	query->comms = get_strings(wire, &query->nr_comms);
	query->cgroups = get_strings(wire, &query->nr_cgroups);
	if (query->until < query->since)
		wire_fail(wire, EBADMSG);
}

void query_free_lists(struct history_query *query)
{
	free((void *)query->pids);
	free((void *)query->uids);
	free((void *)query->comms);
	free((void *)query->cgroups);
}
