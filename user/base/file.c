// SPDX-License-Identifier: MIT
#include "base/file.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>

#include "base/cleanup.h"
#include "base/number.h"

__attribute__((format(printf, 2, 0))) static int read_whole(char **text, const char *path_format,
							    va_list args)
{
	autofree char *buffer = NULL;
	autoclose int fd = -1;
	size_t length = 0, room = 0;
	ssize_t got;
	char *path;

	if (vasprintf(&path, path_format, args) < 0)
		return -ENOMEM;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (fd < 0)
		return -errno;
	do {
		if (length == room) {
			char *larger;

			if (room >= FILE_MAX_BYTES)
				return -EFBIG;
			room = room ? 2 * room : 512;
			larger = realloc(buffer, room + 1);
			if (!larger)
				return -ENOMEM;
			buffer = larger;
		}
		got = TEMP_FAILURE_RETRY(read(fd, buffer + length, room - length));
		if (got < 0)
			return -errno;
		length += (size_t)got;
	} while (got);
	while (length && isspace((unsigned char)buffer[length - 1]))
		length--;
	buffer[length] = '\0';
	*text = take_ptr(buffer);
	return 0;
}

int file_read(char **text, const char *path_format, ...)
{
	va_list args;
	int ret;

	va_start(args, path_format);
	ret = read_whole(text, path_format, args);
	va_end(args);
	return ret;
}

int file_read_u64(uint64_t *value, const char *path_format, ...)
{
	autofree char *text = NULL;
	va_list args;
	int ret;

	va_start(args, path_format);
	ret = read_whole(&text, path_format, args);
	va_end(args);
	return ret ? ret : number_parse(text, value);
}
