// SPDX-License-Identifier: MIT
/*
 * polls COUNT PAUSE_US
 *
 * Takes COUNT intervals of the whole machine by thread, and tells the median CPU time of one and
 * the mean number of its rows.
 */
#include <coretally.h>

#include "workload.h"

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	const struct coretally_session_opts opts = { .sz = sizeof(opts),
						     .by = CORETALLY_BY_THREAD };
	struct coretally_session *session;
	uint64_t count, *times, rows = 0;
	struct coretally_error error;

	if (argc != 3)
		errx(2, "usage: polls COUNT PAUSE_US");
	count = number(argv[1]);
	times = calloc(count + 1, sizeof(*times));
	if (!times || !count)
		errx(1, "cannot time that many");
	if (coretally_session_open(&session, &opts, &error) ||
	    coretally_session_enable(session, &error))
		errx(1, "%s", error.message);
	for (uint64_t i = 0; i < count; i++) {
		struct coretally_snapshot *snapshot;
		uint64_t started;

		usleep((useconds_t)number(argv[2]));
		started = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (coretally_session_interval(session, NULL, &snapshot, &error))
			errx(1, "%s", error.message);
		rows += coretally_snapshot_summary(snapshot)->nr_rows;
		coretally_snapshot_free(snapshot);
		times[i] = clock_ns(CLOCK_THREAD_CPUTIME_ID) - started;
	}
	qsort(times, count, sizeof(*times), ascending);
	tell("\"poll_ns\":%" PRIu64 ",\"rows\":%" PRIu64, times[count / 2], rows / count);
	coretally_session_close(session);
	free(times);
	return 0;
}
