/* SPDX-License-Identifier: MIT */
/* /metrics and /healthz, answered on threads of their own. */
#pragma once

#include <coretally.h>

#include "serve/scrape_queue.h"

struct http;

/* Takes the listening socket @fd, whatever the result. */
int http_start(struct http **started, int fd, struct scrape_queue *queue,
	       struct coretally_error *err);

/* Close the queue first, or this waits for those who wait there. */
void http_stop(struct http *http);
