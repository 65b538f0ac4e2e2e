/* SPDX-License-Identifier: MIT */
/* The address to listen on: HOST:PORT, [IPV6]:PORT, or a PORT alone for loopback. */
#pragma once

#include <coretally.h>
#include <netdb.h>

struct address {
	char host[256];
	uint16_t port;
};

int address_parse(const char *text, struct address *address, struct coretally_error *err);

/* Returns a listening socket or a negative errno. Port 0 becomes the one that the kernel chose. */
int address_listen(struct address *address, struct coretally_error *err);

/* Whether @text has a host that this machine could listen on. It listens on nothing. */
int address_check(const char *text, struct coretally_error *err);
