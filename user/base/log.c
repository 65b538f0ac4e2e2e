// SPDX-License-Identifier: MIT
#include "base/log.h"

#include <stdarg.h>
#include <stdlib.h>

void log_say(const struct logger *logger, enum coretally_log_level level, const char *format, ...)
{
	char *message;
	va_list args;
	int length;

	if (!logger || !logger->fn)
		return;
	va_start(args, format);
	length = vasprintf(&message, format, args);
	va_end(args);
	if (length < 0)
		return;
	logger->fn(level, message, logger->ctx);
	free(message);
}
