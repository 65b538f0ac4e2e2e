/* SPDX-License-Identifier: MIT */
/*
 * Hands snapshots from the collection thread to readers, and their wishes for a collection back.
 * Its lock is held only to move pointers, and lends its holder the collection thread's priority.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct shared_snapshot {
	atomic_int references;
	struct coretally_snapshot *snapshot;
};

/* Oldest first. One that outgrows its limit loses all but the newest. */
struct backlog {
	struct shared_snapshot **items;
	size_t count, weight;
};

/* Zeroed, it is ready for feed_join(). */
struct feed_reader {
	struct feed_reader *next;
	struct backlog backlog;
};

struct feed;

/* NULL, with errno, on failure. */
struct feed *feed_new(void);
void feed_free(struct feed *feed);

/* Also asks for a collection at each multiple of this on the wall clock; 0 for never. */
void feed_set_period(struct feed *feed, uint64_t period_ns);

/* The collection thread's side; see recorder.h. */
int feed_fd(const struct feed *feed);
void feed_before_collection(struct feed *feed);
void feed_submit(struct feed *feed, struct coretally_snapshot *snapshot);

void feed_join(struct feed *feed, struct feed_reader *reader);

/* Harmless for one that has not joined. */
void feed_leave(struct feed *feed, struct feed_reader *reader);

/* The caller owns the result, and the reader starts an empty one. */
struct backlog feed_take(struct feed *feed, struct feed_reader *reader);
void backlog_clear(struct backlog *backlog);

/* Waits for a collection that begins after this call, and @spacing_ns after the one before. */
int feed_await_collection(struct feed *feed, uint64_t spacing_ns, struct coretally_error *err);

/* Waits until a period has ended or much has piled up. False once the feed is stopped. */
bool feed_await_work(struct feed *feed);

/* Ends all waits, for good. */
void feed_stop(struct feed *feed);
