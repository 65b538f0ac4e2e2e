// SPDX-License-Identifier: MIT
/* sudo ./count-cpu 0 instructions: prints what CPU 0 has counted, once a second. */
#include <coretally.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct coretally_session *session;
	struct coretally_reading *reading;
	struct coretally_error err;

	if (argc != 3) {
		fprintf(stderr, "usage: %s CPUS EVENTS\n", argv[0]);
		return 2;
	}
	if (!coretally_session_start_cpus(&session, argv[2], argv[1], &err)) {
		while (!sleep(1) && !coretally_session_read(session, NULL, &reading, &err)) {
			coretally_reading_print(reading, stdout);
			coretally_reading_free(reading);
		}
		coretally_session_close(session);
	}
	fprintf(stderr, "%s\n%s\n", err.message, err.hint);
	return 1;
}
