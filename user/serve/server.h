/* SPDX-License-Identifier: MIT */
/*
 * The daemon. The calling thread collects, and alone touches the session and the registry; HTTP,
 * history and the Unix socket have threads of their own, for which it never waits.
 */
#pragma once

#include "base/log.h"
#include "serve/config.h"

struct server;

/* Reads and checks the configuration, and changes nothing. It needs no privileges. */
int server_check(const struct config_source *source, const struct logger *logger,
		 struct coretally_error *err);

/* Does all that takes privileges, and starts no thread. @source and @logger outlive the server. */
int server_open(struct server **opened, const struct config_source *source,
		const struct logger *logger, struct coretally_error *err);

bool server_wants_priority(const struct server *server);

/* Gives up privileges, and serves until SIGTERM or SIGINT. SIGHUP reloads. */
int server_run(struct server *server, struct coretally_error *err);

/* Writes out the history, and returns the error of that write, which it has logged. */
int server_close(struct server *server);
