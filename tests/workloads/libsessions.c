// SPDX-License-Identifier: MIT
/*
 * libsessions [BACKEND SCENARIO]
 *
 * Checks a session's life, and the rules for threads and forks.
 */
#include <poll.h>
#include <pthread.h>

#include "library.h"

static void switching(void)
{
	struct puppet puppet = puppet_start();
	struct coretally_session *session = start_session(FAULTS, CORETALLY_BY_TYPE);
	struct coretally_target *target = add_pid(session, puppet.pid);

	puppet_do(&puppet, touch_pages, 1000);
	for (int twice = 0; twice < 2; twice++)
		must(coretally_session_disable(session, &failure));
	puppet_do(&puppet, touch_pages, 4000);
	check_faults(session, target, 1000);
	for (int twice = 0; twice < 2; twice++)
		must(coretally_session_enable(session, &failure));
	puppet_do(&puppet, touch_pages, 1000);
	check_faults(session, target, 2000);
	puppet_do(&puppet, touch_pages, 4000);
	must(coretally_session_reset(session, &failure));
	puppet_do(&puppet, touch_pages, 500);
	check_faults(session, target, 500);
	check_faults(session, NULL, 500);
}

/* The reader is the task that runs, and it need never have left its CPU. */
static void current(void)
{
	struct coretally_session *session = start_session(FAULTS, CORETALLY_BY_TYPE);

	add(session, .kind = CORETALLY_TARGET_SELF);
	for (int i = 0; i < 20; i++) {
		double before = total_of(session, NULL, FAULTS);

		touch_pages(300);
		check_faults(session, NULL, before + 300);
	}
}

static void independent(void)
{
	struct puppet puppet = puppet_start();
	struct coretally_session *sessions[3];

	for (int i = 0; i < 3; i++) {
		sessions[i] = start_session(i ? FAULTS : "task-clock," FAULTS, CORETALLY_BY_TYPE);
		add_pid(sessions[i], puppet.pid);
	}
	puppet_do(&puppet, touch_pages, 1000);
	must(coretally_session_reset(sessions[0], &failure));
	must(coretally_session_disable(sessions[1], &failure));
	puppet_do(&puppet, touch_pages, 500);
	check_faults(sessions[0], NULL, 500);
	check_faults(sessions[1], NULL, 1000);
	coretally_session_close(sessions[0]);
	coretally_session_close(sessions[1]);
	puppet_do(&puppet, touch_pages, 500);
	check_faults(sessions[2], NULL, 2000);
}

static void *count_own_thread(void *pages)
{
	struct coretally_session *session = start_session(FAULTS, CORETALLY_BY_TYPE);

	add(session, .kind = CORETALLY_TARGET_TID, .id = gettid());
	touch_pages((uintptr_t)pages);
	return session;
}

/* Each session is opened by a thread that is gone when another reads it. */
static void threads(void)
{
	pthread_t threads[4];

	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++)
		check(!pthread_create(&threads[i], NULL, count_own_thread,
				      (void *)(500 * (i + 1))));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		void *session;

		pthread_join(threads[i], &session);
		check_faults(session, NULL, 500 * (i + 1));
		coretally_session_close(session);
	}
}

static void forked(void)
{
	struct puppet puppet = puppet_start();
	struct coretally_session *session = start_session(FAULTS, CORETALLY_BY_TYPE);
	struct coretally_target *target = add_pid(session, puppet.pid);
	struct coretally_reading *reading;
	pid_t child;

	puppet_do(&puppet, touch_pages, 1000);
	child = fork_or_die();
	if (!child) {
		check(coretally_session_disable(session, &failure) == -ECHILD);
		check(coretally_session_read(session, target, &reading, &failure) == -ECHILD);
		check(coretally_session_remove_target(session, target, &failure) == -ECHILD);
		coretally_session_close(session);
		current();
		_exit(0);
	}
	reap(child);
	puppet_do(&puppet, touch_pages, 1000);
	check_faults(session, target, 2000);
}

static void no_descriptor_survives_exec(void)
{
	int before = count_descriptors();
	struct coretally_session *session = start_session(FAULTS, CORETALLY_BY_TYPE);
	char count[16];

	add(session, .kind = CORETALLY_TARGET_SELF);
	check(count_descriptors() > before);
	snprintf(count, sizeof(count), "%d", before);
	execl("/proc/self/exe", "libsessions", "expect-descriptors", count, NULL);
	err(1, "exec");
}

static void fork_storm(uint64_t children)
{
	for (uint64_t i = 0; i < children; i++) {
		pid_t child = fork_or_die();

		if (!child) {
			touch_pages(100);
			_exit(0);
		}
		reap(child);
	}
}

/* BPF's ledger fills and asks to be collected; perf events add up in the kernel, and never ask. */
static void poll_descriptor(void)
{
	const struct coretally_session_opts opts = { .sz = sizeof(opts),
						     .events = FAULTS,
						     .scope = CORETALLY_SCOPE_TARGETS,
						     .backend = backend,
						     .ledger_entries = 16 };
	struct puppet puppet = puppet_start();
	struct coretally_session *session;
	struct pollfd wait = { .events = POLLIN };

	must(coretally_session_open(&session, &opts, &failure));
	add(session, .kind = CORETALLY_TARGET_PID, .id = puppet.pid, .descendants = true,
	    .by = backend == CORETALLY_BACKEND_BPF ? CORETALLY_BY_PROCESS : CORETALLY_BY_TYPE);
	must(coretally_session_enable(session, &failure));
	wait.fd = coretally_session_fd(session);
	check(wait.fd >= 0);
	puppet_do(&puppet, fork_storm, 100);
	if (backend == CORETALLY_BACKEND_BPF)
		check(poll(&wait, 1, 30000) == 1 && wait.revents == POLLIN);
	for (int tries = 0; poll(&wait, 1, 0); tries++) {
		check(tries < 10);
		must(coretally_session_collect(session, &failure));
	}
	check_between(total_of(session, NULL, FAULTS), 100 * 100, 100 * (100 + STRAY_FAULTS));
}

static void refusals(void)
{
	struct coretally_session *session = start_session(FAULTS, CORETALLY_BY_TYPE), *none = NULL;
	struct coretally_session *other = start_session(FAULTS, CORETALLY_BY_TYPE);
	struct coretally_target *foreign = add(other, .kind = CORETALLY_TARGET_SELF);
	struct coretally_target_opts opts = { .sz = sizeof(opts), .kind = CORETALLY_TARGET_PID };
	struct puppet gone = puppet_start();
	struct coretally_reading *reading = NULL;

	puppet_end(&gone);
	check(coretally_session_start_cpus(&none, "no-such-event", NULL, &failure) < 0);
	check(!none && failure.bad_input && strstr(failure.message, "no-such-event"));
	check(coretally_session_start_cpus(&none, FAULTS, "8000", NULL) == -EINVAL);
	check(coretally_session_start_process(&none, FAULTS, gone.pid, &failure) == -ESRCH);
	check(coretally_session_add_target(session, &opts, NULL, &failure) < 0);
	opts.kind = CORETALLY_TARGET_PIDFD;
	opts.id = STDERR_FILENO;
	check(coretally_session_add_target(session, &opts, NULL, &failure) < 0);
	opts.kind = CORETALLY_TARGET_SELF;
	check(coretally_session_add_target(session, &opts, NULL, &failure) == -EINVAL);
	check(coretally_session_read(session, foreign, &reading, &failure) == -EINVAL);
	check(coretally_session_remove_target(session, foreign, &failure) == -EINVAL);
	check(!none && !reading);
	coretally_reading_free(NULL);
	coretally_session_close(NULL);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "switching", switching },
		{ "current", current },
		{ "independent", independent },
		{ "threads", threads },
		{ "fork", forked },
		{ "exec", no_descriptor_survives_exec },
		{ "poll", poll_descriptor },
		{ "refusals", refusals },
	};

	if (argc == 3 && !strcmp(argv[1], "expect-descriptors"))
		return count_descriptors() != (int)number(argv[2]);
	return run_scenario(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
