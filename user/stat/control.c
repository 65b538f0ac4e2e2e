// SPDX-License-Identifier: MIT
#include "stat/control.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "options/messages.h"
#include "options/options.h"

static int open_fifo(const char *path, int *fd, struct coretally_error *err)
{
	struct stat status;

	/* As a writer too, so that it stays open between one sender and the next. */
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0)
		return error_hint(err, error_set(err, errno, "--control: cannot open %s: %m", path),
				  "make it with mkfifo");
	if (fstat(*fd, &status) == 0 && !S_ISFIFO(status.st_mode))
		return error_hint(err, error_input(err, "--control: %s is no FIFO", path),
				  "make one with mkfifo");
	return 0;
}

static int open_number(const char *text, int *fd, struct coretally_error *err)
{
	uint64_t given = 0;
	int ret = option_number("--control fd:", text, 0, INT_MAX, &given, err);

	if (ret)
		return ret;
	if (fcntl((int)given, F_GETFD) < 0)
		return error_input(err, "--control: descriptor %s is not open", text);
	*fd = (int)given;
	return 0;
}

int stat_control_open(struct stat_control *control, const char *spec, struct coretally_error *err)
{
	int (*open_end)(const char *text, int *fd, struct coretally_error *err);
	autofree char *copy = NULL;
	char *rest;
	int ret;

	*control = (struct stat_control){ .fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;
	if (strncmp(spec, "fd:", strlen("fd:")) == 0)
		open_end = open_number;
	else if (strncmp(spec, "fifo:", strlen("fifo:")) == 0)
		open_end = open_fifo;
	else
		return error_input(
			err, "--control takes fd:N[,ACK] or fifo:PATH[,ACK], not '%.100s'", spec);
	control->owns_fds = open_end == open_fifo;
	rest = copy = strdup(strchr(spec, ':') + 1);
	if (!copy)
		return error_no_memory(err);
	ret = open_end(strsep(&rest, ","), &control->fd, err);
	return ret || !rest || !*rest ? ret : open_end(rest, &control->ack_fd, err);
}

void stat_control_close(struct stat_control *control)
{
	if (!control->owns_fds)
		return;
	close_fd(&control->fd);
	close_fd(&control->ack_fd);
}

/* A command ends with a newline or a zero byte, or where its sender stopped writing. */
static bool read_word(struct stat_control *control)
{
	struct pollfd ready = { .fd = control->fd, .events = POLLIN };
	size_t length = 0;
	char c;

	while (length + 1 < sizeof(control->word) && poll(&ready, 1, 0) > 0) {
		ssize_t got = read(control->fd, &c, 1);

		if (!control->owns_fds && (got == 0 || (got < 0 && errno != EAGAIN)))
			control->fd = -1;
		if (got <= 0 || !c || c == '\n')
			break;
		if (length || !isspace((unsigned char)c))
			control->word[length++] = c;
	}
	while (length && isspace((unsigned char)control->word[length - 1]))
		length--;
	control->word[length] = '\0';
	return length;
}

enum control_command stat_control_read(struct stat_control *control)
{
	if (!read_word(control))
		return CONTROL_NONE;
	if (strcasecmp(control->word, "enable") == 0)
		return CONTROL_ENABLE;
	if (strcasecmp(control->word, "disable") == 0)
		return CONTROL_DISABLE;
	return strcasecmp(control->word, "ping") == 0 ? CONTROL_PING : CONTROL_UNKNOWN;
}

void stat_control_acknowledge(const struct stat_control *control)
{
	/* perf sends the zero byte too, and its clients read five. */
	static const char ack[] = "ack\n";

	if (control->ack_fd >= 0 && write(control->ack_fd, ack, sizeof(ack)) < 0 && errno != EPIPE)
		report_note("--control: cannot acknowledge: %m");
}
