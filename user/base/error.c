// SPDX-License-Identifier: MIT
#include "base/error.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 4, 0))) static int
error_fill(struct coretally_error *err, int code, bool bad_input, const char *format, va_list args)
{
	struct coretally_error fresh = { .code = code ? -abs(code) : -EIO, .bad_input = bad_input };

	/* Built aside, so that an argument may be the message that this one replaces. */
	if (err) {
		errno = -fresh.code;
		vsnprintf(fresh.message, sizeof(fresh.message), format, args);
		if (fresh.code == -EMFILE)
			snprintf(
				fresh.hint, sizeof(fresh.hint),
				"raise the descriptor limit with ulimit -n, or count fewer events or CPUs");
		*err = fresh;
	}
	return fresh.code;
}

int error_set(struct coretally_error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	code = error_fill(err, code, false, format, args);
	va_end(args);
	return code;
}

int error_input(struct coretally_error *err, const char *format, ...)
{
	va_list args;
	int code;

	va_start(args, format);
	code = error_fill(err, EINVAL, true, format, args);
	va_end(args);
	return code;
}

int error_no_memory(struct coretally_error *err)
{
	return error_hint(err, error_set(err, ENOMEM, "out of memory"),
			  "raise the memory limit, or count fewer tasks or events");
}

int error_hint(struct coretally_error *err, int code, const char *format, ...)
{
	va_list args;

	/* Any step can run out of descriptors, and its own remedy is then beside the point. */
	if (err && code != -EMFILE) {
		va_start(args, format);
		vsnprintf(err->hint, sizeof(err->hint), format, args);
		va_end(args);
	}
	return code;
}

void error_add_hint(struct coretally_error *err, const char *format, ...)
{
	size_t used = err ? strlen(err->hint) : 0;
	va_list args;

	if (!err || used + 2 >= sizeof(err->hint))
		return;
	if (used)
		err->hint[used++] = '\n';
	va_start(args, format);
	vsnprintf(err->hint + used, sizeof(err->hint) - used, format, args);
	va_end(args);
}
