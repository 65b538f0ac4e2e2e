// SPDX-License-Identifier: MIT
/*
 * ./manager COMMAND...
 *
 * A small process manager. It starts each command, tries it on each core type, and pins it: the
 * fastest type's CPUs go to the commands that gain most from them.
 *
 * Speed is instructions per second of run time. IPC would not do, as core types differ in clock
 * rate; nor would wall time, as a command may sleep or wait for a CPU. To stay short, it moves
 * only a command's first thread, and sends those that get no fast CPU to their next best type.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <coretally.h>
#include <err.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef EVENT
#define EVENT "instructions:u"
#endif
#define TRIAL_US 300000
#define MAX_TYPES 8

struct type {
	const char *name;
	cpu_set_t cpus;
};

struct child {
	const char *command;
	pid_t pid;
	struct coretally_target *target;
	double speeds[MAX_TYPES]; /* NaN where it did not run */
	size_t fallback;	  /* its best type but the first */
	double gain;		  /* of the first type over that one */
};

static struct coretally_session *session;
static struct coretally_error failure;
static struct type types[MAX_TYPES];
static size_t nr_types;

static void check(int ret)
{
	if (ret)
		errx(1, "%s\n%s", failure.message, failure.hint);
}

/* Reads a list such as "0-7,16". */
static void parse_cpus(const char *list, cpu_set_t *cpus)
{
	for (char *end; *list; list = *end ? end + 1 : end) {
		long cpu = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : cpu;

		for (; cpu <= last; cpu++)
			CPU_SET(cpu, cpus);
	}
}

/* Keeps those that have a CPU which this process may use, fastest first. */
static void find_types(const struct coretally_catalog *catalog)
{
	const struct coretally_core_type *found;
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "sched_getaffinity");
	for (size_t i = 0;
	     nr_types < MAX_TYPES && (found = coretally_catalog_core_type(catalog, i)); i++) {
		struct type *type = &types[nr_types];

		type->name = found->name;
		parse_cpus(found->cpus, &type->cpus);
		CPU_AND(&type->cpus, &type->cpus, &allowed);
		nr_types += CPU_COUNT(&type->cpus) > 0;
	}
}

/* The child waits until it is a target, so that none of its work is missed. */
static void start(struct child *child, const char *command)
{
	struct coretally_target_opts opts = { .sz = sizeof(opts),
					      .kind = CORETALLY_TARGET_PID,
					      .from_exec = true };

	child->command = command;
	child->pid = opts.id = fork();
	if (child->pid < 0)
		err(1, "fork");
	if (!child->pid) {
		raise(SIGSTOP);
		execl("/bin/sh", "sh", "-c", "eval exec \"$0\"", command, NULL);
		_exit(127);
	}
	waitpid(child->pid, NULL, WUNTRACED);
	check(coretally_session_add_target(session, &opts, &child->target, &failure));
	kill(child->pid, SIGCONT);
}

static void pin(const struct child *child, const struct type *type)
{
	if (sched_setaffinity(child->pid, sizeof(type->cpus), &type->cpus))
		warn("cannot move %s", child->command);
}

static void compare(struct child *child)
{
	struct coretally_reading *reading;

	check(coretally_session_read(session, child->target, &reading, &failure));
	for (size_t i = 0; i < nr_types; i++) {
		const struct coretally_entry *entry =
			coretally_reading_find(reading, EVENT, types[i].name);

		child->speeds[i] = entry && entry->runtime_ns ?
					   entry->value * 1e9 / (double)entry->runtime_ns :
					   NAN;
		if (i == 1 || (i > 1 && child->speeds[i] > child->speeds[child->fallback]))
			child->fallback = i;
	}
	child->gain = child->speeds[0] / child->speeds[child->fallback];
	if (isnan(child->gain))
		child->gain = 0;
	coretally_reading_free(reading);
}

static int most_gain_first(const void *left, const void *right)
{
	const struct child *a = left, *b = right;

	return (a->gain < b->gain) - (a->gain > b->gain);
}

static void place(const struct child *child, size_t rank)
{
	bool gets_fastest = rank < (size_t)CPU_COUNT(&types[0].cpus);
	const struct type *type = &types[gets_fastest ? 0 : child->fallback];

	printf("%d %s:", child->pid, child->command);
	for (size_t i = 0; i < nr_types; i++)
		printf(" %s %.0f M/s,", types[i].name, child->speeds[i] / 1e6);
	if (coretally_target_has_exited(child->target)) {
		printf(" exited\n");
	} else {
		pin(child, type);
		printf(" gain %.2f, pinned to %s\n", child->gain, type->name);
	}
	fflush(stdout);
}

static void wait_for_all(const struct child *children, size_t count)
{
	for (const struct child *child = children; child < children + count; child++) {
		struct coretally_reading *reading;

		waitpid(child->pid, NULL, 0);
		check(coretally_session_read(session, child->target, &reading, &failure));
		printf("%d has exited:\n", child->pid);
		coretally_reading_print(reading, stdout);
		coretally_reading_free(reading);
		check(coretally_session_remove_target(session, child->target, &failure));
	}
}

int main(int argc, char **argv)
{
	struct coretally_session_opts opts = { .sz = sizeof(opts),
					       .events = EVENT,
					       .scope = CORETALLY_SCOPE_TARGETS };
	size_t count = (size_t)argc - 1;
	struct coretally_catalog *catalog;
	struct child *children;

	if (!count)
		errx(2, "usage: manager COMMAND...");
	children = calloc(count, sizeof(*children));
	if (!children)
		err(1, "calloc");
	check(coretally_catalog_open(&catalog, NULL, &failure));
	find_types(catalog);
	check(coretally_session_open(&session, &opts, &failure));
	check(coretally_session_enable(session, &failure));
	for (size_t i = 0; i < count; i++)
		start(&children[i], argv[i + 1]);

	/* Counts are kept by core type, so the trials need no reads between them. */
	for (size_t round = 0; round < nr_types; round++) {
		for (size_t i = 0; i < count; i++)
			pin(&children[i], &types[(i + round) % nr_types]);
		usleep(TRIAL_US);
	}
	for (size_t i = 0; i < count; i++)
		compare(&children[i]);
	qsort(children, count, sizeof(*children), most_gain_first);
	for (size_t i = 0; i < count; i++)
		place(&children[i], i);

	wait_for_all(children, count);
	coretally_session_close(session);
	coretally_catalog_close(catalog);
	free(children);
	return 0;
}
