/* SPDX-License-Identifier: MIT */
/*
 * What is said on the socket. A running serve outlives an upgrade, and clients refuse another
 * PROTOCOL_VERSION, so what is new must be asked for. A server hangs up on a request that it lacks.
 *
 *	server: PROTOCOL_MAGIC, PROTOCOL_VERSION, whether it shows all, an ending
 *	client: a request	server: messages, an ending	(any number of times)
 */
#pragma once

#include "history/columns.h"
#include "history/scan.h"
#include "ipc/wire.h"

#define PROTOCOL_MAGIC 0x636f726574616c6c
#define PROTOCOL_VERSION 1
#define MAX_REQUEST_BYTES (256 << 10)

enum request {
	REQUEST_INTERVAL, /* answered by a schema, and a snapshot message with credits for each */
	REQUEST_QUERY,	  /* followed by a query; answered by items */
	REQUEST_EXTEND,	  /* from now on, drops go by cause, and a schema counts its figures */
	REQUEST_CGROUPS, /* answered by history's cgroups; who has it also takes globs in queries */
	LAST_REQUEST = REQUEST_CGROUPS,
};

enum message {
	MESSAGE_END,
	MESSAGE_ERROR,
	MESSAGE_ITEM,
	MESSAGE_SNAPSHOT,
	MESSAGE_DEVICE,
	MESSAGE_CGROUP,
	LAST_MESSAGE = MESSAGE_CGROUP,
};

/* Ends an answer, with @err unless that is NULL, and flushes. Returns the wire's error. */
int put_ending(struct wire *wire, const struct coretally_error *err);

/* What follows MESSAGE_ERROR. Returns its code. */
int get_error(struct wire *wire, struct coretally_error *err);

void put_query(struct wire *wire, const struct history_query *query);

/* Its strings are the wire's. Call query_free_lists() whatever happens. */
void get_query(struct wire *wire, struct history_query *query);
void query_free_lists(struct history_query *query);

/* What both ends know of a stream of items: the schemas so far, and the one that credits have. */
struct item_stream {
	struct wire *wire;
	bool is_extended; /* REQUEST_EXTEND was answered */
	size_t nr_fields; /* the figures that each credit has on the wire */
	struct schema **schemas;
	size_t nr_schemas;
	struct schema *schema;
	struct coretally_owner owner; /* of the latest item that was read */
	struct raw_count counts[HISTORY_MAX_EVENTS];
};

/* Causes go by name, so a release can add one. */
void put_drops(struct item_stream *stream, const struct drops *drops);
struct drops get_drops(struct item_stream *stream);

void item_stream_clear(struct item_stream *stream);
void put_item(struct item_stream *stream, const struct history_item *item);

/* What follows MESSAGE_ITEM. Returns the wire's error. */
int get_item(struct item_stream *stream, struct history_item *item);
