// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "options/messages.h"

/* A message may quote a hostile name, and may have several lines of its own. */
static void print_lines(const char *prefix, const char *message)
{
	autofree char *copy = strdup(message);
	char *rest = copy;

	fputs(prefix, stderr);
	if (!copy)
		fputs("out of memory\n", stderr);
	while (rest) {
		autofree char *line = text_printable(strsep(&rest, "\n"));

		fprintf(stderr, "%s\n", line ? line : "");
	}
}

int report_error(const struct coretally_error *err)
{
	print_lines("coretally: ", err->message);
	if (*err->hint)
		print_lines("hint: ", err->hint);
	return err->bad_input ? EXIT_USAGE : EXIT_FAILED;
}

void report_note(const char *format, ...)
{
	autofree char *message = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&message, format, args) < 0)
		message = NULL;
	va_end(args);
	print_lines("coretally: ", message ? message : format);
}

void report_log(enum coretally_log_level level, const char *message, void *verbose)
{
	if (level != CORETALLY_LOG_DEBUG || (verbose && *(const bool *)verbose))
		print_lines("coretally: ", message);
}

int report_output_status(FILE *out)
{
	/* After an earlier failure errno is stale and the buffer may be empty: ask again. */
	if (ferror(out))
		fputc('\n', out);
	if (fflush(out) == 0 && !ferror(out))
		return EXIT_DONE;
	if (errno == EPIPE)
		return EXIT_DONE;
	report_note("cannot write the output: %m");
	return EXIT_FAILED;
}

int report_close_output(FILE *out, int status)
{
	int written = out ? report_output_status(out) : EXIT_DONE;

	if (out && out != stdout && fclose(out) && !written && errno != EPIPE) {
		report_note("cannot write the output: %m");
		return EXIT_FAILED;
	}
	return written ? written : status;
}
