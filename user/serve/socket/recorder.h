/* SPDX-License-Identifier: MIT */
/*
 * The side of serve that knows processes: it writes history and answers on the Unix socket.
 *
 *	recorder_open();  drop capabilities;  recorder_start();
 *	for each collection, whatever its cause (recorder_fd() is one):
 *		recorder_before_collection();
 *		coretally_session_interval(session, NULL, &snapshot, err);
 *		... read the snapshot ...
 *		recorder_submit(recorder, snapshot);
 *	one last collection;  recorder_close();
 */
#pragma once

#include "history/archive.h"

struct recorder;

struct recorder_settings {
	const char *state;  /* the state folder; NULL keeps no history */
	const char *socket; /* NULL for none */
	struct history_settings history;
};

struct recorder_stats {
	struct archive_stats history;
	uint64_t refused_clients;
};

/*
 * Makes the state folder and the socket, and starts no thread. It fails if another serve has
 * either, or if the database is of a newer release; a full or read-only disk is only logged.
 * It copies its arguments. @logger is also called from the recorder's threads.
 */
int recorder_open(struct recorder **opened, const struct recorder_settings *settings,
		  const struct logger *logger, struct coretally_error *err);

/*
 * Starts the threads, from which all later ones descend. They inherit the caller's capabilities
 * and CPU affinity and need no capability, so call this after dropping. They take only SIGBUS.
 */
int recorder_start(struct recorder *recorder, struct coretally_error *err);

/*
 * Turns readable when a collection is wanted: a write period has ended, or a client waits. Only
 * poll it; recorder_before_collection() clears it. The recorder needs no other collections.
 */
int recorder_fd(const struct recorder *recorder);

/* Neither of these two waits for the disk or for a client. */
void recorder_before_collection(struct recorder *recorder);

/*
 * Takes over a CORETALLY_BY_PART snapshot of the time since the previous one, and will free it.
 * Its session should ask for exe. Events and core types may differ from one to the next.
 */
void recorder_submit(struct recorder *recorder, struct coretally_snapshot *snapshot);

/* From any thread; never waits for the disk. */
struct recorder_stats recorder_stats(struct recorder *recorder);

/* Does not wait for the disk. */
void recorder_reconfigure(struct recorder *recorder, const struct history_settings *settings);

/*
 * Writes out all that was submitted, hangs up on clients, removes the socket and frees the
 * recorder. Returns the error of that last write, which it has logged. NULL is allowed.
 */
int recorder_close(struct recorder *recorder);
