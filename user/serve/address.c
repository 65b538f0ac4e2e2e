// SPDX-License-Identifier: MIT
#include "serve/address.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/number.h"

#define LOOPBACK "127.0.0.1"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
#define BACKLOG 128

/* So that a slip is named at once, and is never sent to a name server. */
static bool is_host(const char *host)
{
	const char *last = strrchr(host, '.');
	char plain[INET6_ADDRSTRLEN + 1];

	snprintf(plain, sizeof(plain), "%.*s", (int)strcspn(host, "%"), host);
	if (strchr(host, ':'))
		return inet_pton(AF_INET6, plain, &(struct in6_addr){ 0 }) == 1;
	if (fnmatch("+([0-9])", last ? last + 1 : host, FNM_EXTMATCH) == 0)
		return inet_aton(host, &(struct in_addr){ 0 });
	return !host[strspn(host, NAME_BYTES)];
}

int address_parse(const char *text, struct address *address, struct coretally_error *err)
{
	const char *colon = strrchr(text, ':'), *host = colon ? text : LOOPBACK;
	size_t length = colon ? (size_t)(colon - text) : strlen(LOOPBACK);
	bool bracketed = length > 2 && host[0] == '[' && host[length - 1] == ']';
	uint64_t port;

	if (bracketed) {
		host++;
		length -= 2;
	}
	snprintf(address->host, sizeof(address->host), "%.*s", (int)length, host);
	/* ":PORT" is every address to some programs and loopback to others, so it is refused. */
	if (!length || length >= sizeof(address->host) ||
	    strcspn(host, bracketed ? "/[] " : "/[] :") < length || !is_host(address->host) ||
	    number_parse(colon ? colon + 1 : text, &port) || port > UINT16_MAX)
		return error_hint(err, error_input(err, "'%.300s' is not HOST:PORT", text),
				  "write 127.0.0.1:PORT or [::1]:PORT for this machine alone, "
				  "and 0.0.0.0:PORT or [::]:PORT for every network");
	address->port = (uint16_t)port;
	return 0;
}

static int bind_at(const struct addrinfo *place, uint16_t *port)
{
	autoclose int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} bound = { 0 };
	socklen_t size = sizeof(bound);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, place->ai_addr, place->ai_addrlen) || getsockname(fd, &bound.any, &size))
		return -errno;
	*port = ntohs(place->ai_family == AF_INET ? bound.v4.sin_port : bound.v6.sin6_port);
	return take_fd(&fd);
}

static int address_bind(struct address *address, struct coretally_error *err)
{
	const struct addrinfo wanted = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	struct addrinfo *places;
	char port[8];
	int ret;

	snprintf(port, sizeof(port), "%u", address->port);
	ret = getaddrinfo(address->host, port, &wanted, &places);
	if (ret) {
		ret = error_set(err, EADDRNOTAVAIL, "cannot find the host %s: %s", address->host,
				gai_strerror(ret));
		return error_hint(err, ret, "give --listen an address of this machine");
	}
	/* A name may lead with an address of a family that this machine has switched off. */
	for (const struct addrinfo *place = places; place; place = place->ai_next) {
		ret = bind_at(place, &address->port);
		if (ret != -EAFNOSUPPORT && ret != -EADDRNOTAVAIL)
			break;
	}
	freeaddrinfo(places);
	if (ret >= 0)
		return ret;
	error_set(err, ret, "cannot listen on %s port %s: %m", address->host, port);
	return error_hint(err, ret, "%s",
			  ret == -EADDRINUSE ?
				  "stop the program that has it, or give --listen another port" :
				  "give --listen an address of this machine and a port above 1023");
}

int address_listen(struct address *address, struct coretally_error *err)
{
	autoclose int fd = address_bind(address, err);

	if (fd >= 0 && listen(fd, BACKLOG))
		return error_set(err, errno, "cannot listen on %s port %u: %m", address->host,
				 address->port);
	return take_fd(&fd);
}

int address_check(const char *text, struct coretally_error *err)
{
	struct address address;
	autoclose int fd = -1;
	int ret = address_parse(text, &address, err);

	if (ret)
		return ret;
	/* A running serve has the port itself. */
	address.port = 0;
	fd = address_bind(&address, err);
	if (fd >= 0)
		return 0;
	return error_hint(err,
			  error_input(err, "%s is not an address of this machine", address.host),
			  "'ip address' lists those that it has; 0.0.0.0 stands for all");
}
