/* SPDX-License-Identifier: MIT */
/* What watch, trace and top share: a session made from the options, its command, and its pace. */
#pragma once

#include "base/log.h"
#include "options/options.h"
#include "run/workload.h"
#include "ipc/client.h"

enum wakeup {
	WAKE_INTERVAL,	/* time for a report */
	WAKE_LAST,	/* for the last one: after -n, the targets' end, or a signal */
	WAKE_INPUT,	/* input_fd is readable */
	WAKE_RESIZE,	/* the terminal changed its size */
	WAKE_COLLECTED, /* the session filled up and was collected early */
};

struct counting {
	struct coretally_session *session;
	struct local_client *remote; /* in place of the session */
	struct workload workload;
	const struct options *options;
	uint64_t interval_ns; /* 0: only the last report */
	int input_fd;	      /* also wake for this; -1 after counting_open() */
	/* private */
	struct logger logger;
	uint64_t due_ns, reports;
};

/*
 * Opens a session and adds the targets. It takes @opts, which may set by, on_slice and the like,
 * and fills in what the shared options say. The interval is -I, or else a second, or none with a
 * command and no -n. Call counting_close() whatever the result.
 */
int counting_open(struct counting *counting, const struct options *options,
		  struct coretally_session_opts *opts, struct coretally_error *err);

/* The same pace and signals, for the counts of the serve at @socket; NULL is the default one. */
int counting_open_remote(struct counting *counting, const struct options *options,
			 const char *socket, struct coretally_error *err);

/* Enables the session and lets the command run. */
int counting_start(struct counting *counting, struct coretally_error *err);

/*
 * Sleeps, and collects when the session asks for it. Returns an enum wakeup or a negative errno.
 * At WAKE_LAST the session has been disabled, so all its slices are out.
 */
int counting_wait(struct counting *counting, struct coretally_error *err);

/* Takes the rows since the previous call. Those of a remote are by part. */
int counting_take_interval(struct counting *counting, struct coretally_snapshot **snapshot,
			   struct coretally_error *err);

/* Ends a command that still runs. Returns @status if that is a failure, else the command's. */
int counting_close(struct counting *counting, int status);
