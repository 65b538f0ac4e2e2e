// SPDX-License-Identifier: MIT
#include "ipc/wire.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "history/varint.h"

int wire_address(const char *path, struct sockaddr_un *address, struct coretally_error *err)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!*path || strlen(path) >= sizeof(address->sun_path))
		return error_input(err,
				   "a socket's path takes 1 to %zu bytes, and '%.300s' has %zu",
				   sizeof(address->sun_path) - 1, path, strlen(path));
	memcpy(address->sun_path, path, strlen(path));
	return 0;
}

void wire_init(struct wire *wire, int fd)
{
	memset(wire, 0, offsetof(struct wire, in));
	wire->fd = fd;
	wire->may_read = UINT64_MAX;
}

void wire_set_timeout(struct wire *wire, uint64_t timeout_ns)
{
	wire->deadline_ns = timeout_ns ? clock_ns(CLOCK_MONOTONIC) + timeout_ns : 0;
}

void wire_fail(struct wire *wire, int code)
{
	wire->error = wire->error ?: -code;
}

void wire_forget(struct wire *wire)
{
	table_clear(&wire->strings);
}

static bool await(struct wire *wire, short events)
{
	struct pollfd wanted = { .fd = wire->fd, .events = events };

	while (!wire->error) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		struct timespec left = timespec_from_ns(wire->deadline_ns - now);

		if (wire->deadline_ns && now >= wire->deadline_ns)
			wire_fail(wire, ETIMEDOUT);
		else if (ppoll(&wanted, 1, wire->deadline_ns ? &left : NULL, NULL) > 0)
			return true;
	}
	return false;
}

int wire_flush(struct wire *wire)
{
	for (size_t done = 0; done < wire->out_end && await(wire, POLLOUT);) {
		ssize_t sent = send(wire->fd, wire->out + done, wire->out_end - done,
				    MSG_NOSIGNAL | MSG_DONTWAIT);

		if (sent >= 0)
			done += (size_t)sent;
		else if (errno != EAGAIN && errno != EINTR)
			wire_fail(wire, errno);
	}
	wire->out_end = 0;
	return wire->error;
}

static uint8_t *make_room(struct wire *wire, size_t size)
{
	if (wire->out_end + size > sizeof(wire->out))
		wire_flush(wire);
	return wire->out + wire->out_end;
}

void wire_put(struct wire *wire, uint64_t number)
{
	wire->out_end = (size_t)(varint_put(make_room(wire, VARINT_MAX_BYTES), number) - wire->out);
}

/* The length goes first, plus one, since 0 stands for NULL. */
void wire_put_string(struct wire *wire, const char *string)
{
	size_t length = string ? strnlen(string, WIRE_MAX_STRING) : 0;

	wire_put(wire, string ? length + 1 : 0);
	memcpy(make_room(wire, length), string ?: "", length);
	wire->out_end += length;
}

static void receive(struct wire *wire)
{
	ssize_t got;

	memmove(wire->in, wire->in + wire->in_start, wire->in_end - wire->in_start);
	wire->in_end -= wire->in_start;
	wire->in_start = 0;
	if (!await(wire, POLLIN))
		return;
	got = recv(wire->fd, wire->in + wire->in_end, sizeof(wire->in) - wire->in_end,
		   MSG_DONTWAIT);
	if (got > 0 && (uint64_t)got <= wire->may_read) {
		wire->may_read -= (uint64_t)got;
		wire->in_end += (size_t)got;
	} else if (got >= 0) {
		wire_fail(wire, got ? EMSGSIZE : ECONNRESET);
	} else if (errno != EAGAIN && errno != EINTR) {
		wire_fail(wire, errno);
	}
}

uint64_t wire_get(struct wire *wire)
{
	while (!wire->error) {
		const uint8_t *next = wire->in + wire->in_start;
		uint64_t number;

		if (varint_get(&next, wire->in + wire->in_end, &number)) {
			wire->in_start = (size_t)(next - wire->in);
			return number;
		}
		if (wire->in_end - wire->in_start >= VARINT_MAX_BYTES)
			wire_fail(wire, EBADMSG);
		receive(wire);
	}
	return 0;
}

uint64_t wire_get_up_to(struct wire *wire, uint64_t max)
{
	uint64_t number = wire_get(wire);

	if (number <= max)
		return number;
	wire_fail(wire, EBADMSG);
	return 0;
}

const char *wire_get_optional_string(struct wire *wire)
{
	size_t length = wire_get_up_to(wire, WIRE_MAX_STRING + 1);
	void *copy;

	if (!length--)
		return NULL;
	while (!wire->error && wire->in_end - wire->in_start < length)
		receive(wire);
	if (wire->error)
		return NULL;
	copy = table_insert(&wire->strings, wire->in + wire->in_start, length, NULL);
	wire->in_start += length;
	if (!copy)
		wire_fail(wire, ENOMEM);
	return copy ? table_key(&wire->strings, copy) : NULL;
}
