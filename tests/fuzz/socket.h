/* SPDX-License-Identifier: MIT */
/* For the targets that read bytes from a socket. */
#pragma once

#include <assert.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns a socket whose @peer has said @data and no more. Close both. */
static inline int socket_that_heard(const uint8_t *data, size_t size, int *peer)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    send(ends[1], data, size, MSG_DONTWAIT) < 0)
		__builtin_trap();
	shutdown(ends[1], SHUT_WR);
	*peer = ends[1];
	return ends[0];
}
