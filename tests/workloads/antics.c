// SPDX-License-Identifier: MIT
/*
 * antics ACT [ARGUMENT...]
 *
 * Changes its identity in a way that accounting can miss. It takes a different number of page
 * faults under each identity, so that a test can see where they went. See the table at the end.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/array.h"
#include "workload.h"

/* Identities alternate in short turns, so that most changes fall inside one time slice. */
#define TURNS 20

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument))
		errx(1, "cannot start a thread");
	return thread;
}

static void join_cgroup(const char *folder)
{
	char path[4096];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", folder);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, "0", 1) != 1)
		err(1, "%s", path);
	close(fd);
}

static void reuse_pid(char **args)
{
	pid_t pid = fork_or_die();
	struct clone_args same_pid = { .exit_signal = SIGCHLD,
				       .set_tid = (uintptr_t)&pid,
				       .set_tid_size = 1 };
	long second;

	(void)args;
	if (!pid) {
		touch_pages(1000);
		_exit(0);
	}
	reap(pid);
	second = syscall(SYS_clone3, &same_pid, sizeof(same_pid));
	if (second < 0)
		err(1, "cannot have pid %d again", pid);
	if (!second) {
		bound_life();
		touch_pages(3000);
		_exit(0);
	}
	reap(pid);
	tell("\"pid\":%d", pid);
}

static void *exec_after_faults(void *command)
{
	touch_pages(2000);
	tell("\"pid\":%d,\"tid\":%d", getpid(), gettid());
	execvp(*(char **)command, command);
	err(127, "%s", *(char **)command);
}

static void exec_from_thread(char **command)
{
	touch_pages(1000);
	pthread_join(start_thread(exec_after_faults, command), NULL);
}

static void rename_self(char **names)
{
	for (int turn = 0; turn < TURNS; turn++) {
		set_name(names[0]);
		touch_pages(1000 / TURNS);
		set_name(names[1]);
		touch_pages(3000 / TURNS);
	}
	tell("\"pid\":%d", getpid());
}

static atomic_int stage;

static void await_stage(int wanted)
{
	while (stage != wanted)
		;
}

static void *be_changed(void *unused)
{
	move_to_cpu(1);
	stage = 1;
	await_stage(2);
	touch_pages(1000);
	stage = 3;
	await_stage(4);
	touch_pages(3000);
	return unused;
}

/*
 * Changes a thread twice while it spins on another CPU. Only a poll can end that slice, so each
 * change is followed by time for one.
 */
static void change_other(void (*change)(pthread_t thread, const char *to), char **args)
{
	pthread_t thread;

	move_to_cpu(0);
	thread = start_thread(be_changed, NULL);
	for (int step = 0; step < 2; step++) {
		while (stage != 2 * step + 1)
			usleep(1000);
		change(thread, args[step]);
		usleep(20000);
		stage++;
	}
	pthread_join(thread, NULL);
}

static void rename_thread(pthread_t thread, const char *name)
{
	if (pthread_setname_np(thread, name))
		errx(1, "cannot rename the thread");
}

static void move_with_thread(pthread_t thread, const char *folder)
{
	(void)thread;
	join_cgroup(folder);
}

static void rename_other(char **names)
{
	change_other(rename_thread, names);
}

static void move_other(char **folders)
{
	change_other(move_with_thread, folders);
}

static void move_self(char **folders)
{
	for (int turn = 0; turn < TURNS; turn++) {
		join_cgroup(folders[0]);
		touch_pages(1000 / TURNS);
		join_cgroup(folders[1]);
		touch_pages(3000 / TURNS);
	}
	tell("\"pid\":%d", getpid());
}

static void remove_cgroups(char **args)
{
	for (uint64_t i = 0; i < number(args[1]); i++) {
		char folder[2048];
		pid_t child;

		snprintf(folder, sizeof(folder), "%s/gone-%" PRIu64, args[0], i);
		if (mkdir(folder, 0755))
			err(1, "%s", folder);
		child = fork_or_die();
		if (!child) {
			join_cgroup(folder);
			touch_pages(1000);
			_exit(0);
		}
		reap(child);
		while (rmdir(folder))
			if (errno != EBUSY)
				err(1, "%s", folder);
	}
}

static void nest(char **args)
{
	for (uint64_t level = 0; level < number(args[0]); level++)
		if ((mkdir(args[1], 0755) && errno != EEXIST) || chdir(args[1]))
			err(1, "level %" PRIu64, level);
	join_cgroup(".");
	execvp(args[2], args + 2);
	err(127, "%s", args[2]);
}

static const struct {
	const char *name;
	int nr_arguments;
	void (*perform)(char **args);
} acts[] = {
	/* Two children with one pid take 1000 and 3000 faults. */
	{ "reuse-pid", 0, reuse_pid },
	/* COMMAND...: the leader takes 1000; another thread takes 2000 and execs. */
	{ "exec-from-thread", 1, exec_from_thread },
	/* NAME NAME: takes 1000 under the first and 3000 under the second. */
	{ "rename-self", 2, rename_self },
	/* NAME NAME: the same, in a thread that is renamed from another CPU while it runs. */
	{ "rename-other", 2, rename_other },
	/* FOLDER FOLDER: takes 1000 in the first cgroup and 3000 in the second. */
	{ "move-self", 2, move_self },
	/* FOLDER FOLDER: the same, in a thread that is moved from another CPU while it runs. */
	{ "move-other", 2, move_other },
	/* FOLDER COUNT: makes cgroups gone-0 and on, takes 1000 in each, and removes it. */
	{ "remove-cgroups", 2, remove_cgroups },
	/* LEVELS NAME COMMAND...: runs it in a cgroup that many levels below the current folder. */
	{ "nest", 3, nest },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(acts); i++) {
		if (argc >= 2 + acts[i].nr_arguments && !strcmp(argv[1], acts[i].name)) {
			acts[i].perform(argv + 2);
			return 0;
		}
	}
	errx(2, "usage: antics ACT [ARGUMENT...]");
}
