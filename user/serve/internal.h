/* SPDX-License-Identifier: MIT */
/* What the files of the server share. */
#pragma once

#include "base/cpuset.h"
#include "serve/address.h"
#include "serve/exposition.h"
#include "serve/server.h"

struct server {
	const struct config_source *source;
	const struct logger *logger;
	struct config *config;
	struct coretally_session *session;
	struct registry registry;
	struct recorder *recorder; /* NULL with neither history nor socket */
	struct scrape_queue scrapes;
	struct http *http;
	struct daemon_stats stats;
	struct address address;
	int listen_fd, signal_fd;
	char *cgroup_mount;
	struct throttling *throttling; /* NULL without scheduling */
	struct cpuset allowed_cpus;    /* at the start */
	bool confined;		       /* to fewer than those */
	bool may_read_exe;
	/* On the monotonic clock: */
	uint64_t collected_ns;	  /* the end of the latest collection */
	uint64_t next_allowed_ns; /* clients get none before this */
	bool failing;		  /* the latest one failed */
};

/* Collects, adds up, answers the scrapes that wait, and records. Failures are logged. */
void server_collect(struct server *server);

/* Sleeps and collects until a signal comes. Returns its number, or a negative errno. */
int server_await_signal(struct server *server);
