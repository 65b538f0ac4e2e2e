/* SPDX-License-Identifier: MIT */
/*
 * Numbers and strings over a socket. Names are any bytes, which JSON could not carry unchanged.
 * As with a stream, the first error sticks: later writes do nothing, and later reads give zeros.
 */
#pragma once

#include <sys/un.h>

#include "base/error.h"
#include "base/table.h"

#define WIRE_BUFFER_BYTES 16384
#define WIRE_MAX_STRING (WIRE_BUFFER_BYTES / 2)

struct wire {
	int fd;
	int error;
	uint64_t deadline_ns; /* on CLOCK_MONOTONIC; 0 to wait for ever */
	uint64_t may_read;    /* bytes; reading more is an error */
	struct table strings; /* that were read */
	size_t in_start, in_end, out_end;
	uint8_t in[WIRE_BUFFER_BYTES], out[WIRE_BUFFER_BYTES];
};

int wire_address(const char *path, struct sockaddr_un *address, struct coretally_error *err);

void wire_init(struct wire *wire, int fd);
void wire_set_timeout(struct wire *wire, uint64_t timeout_ns);
void wire_fail(struct wire *wire, int code);

/* Frees the strings that were read. */
void wire_forget(struct wire *wire);

void wire_put(struct wire *wire, uint64_t number);

/* @string may be NULL, and is cut at WIRE_MAX_STRING. */
void wire_put_string(struct wire *wire, const char *string);

/* Returns the wire's error. */
int wire_flush(struct wire *wire);

uint64_t wire_get(struct wire *wire);

/* A number above @max is an error. */
uint64_t wire_get_up_to(struct wire *wire, uint64_t max);

const char *wire_get_optional_string(struct wire *wire);

static inline const char *wire_get_string(struct wire *wire)
{
	return wire_get_optional_string(wire) ?: "";
}
