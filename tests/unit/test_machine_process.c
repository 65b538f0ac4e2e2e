// SPDX-License-Identifier: MIT
/* What procfs and the cgroup hierarchy say, against what this process knows of itself. */
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "machine/cgroup.h"
#include "machine/process.h"
#include "testing.h"

TEST(a_name_cannot_forge_the_fields_after_it)
{
	struct process_stat stat;

	assert_int_equal(prctl(PR_SET_NAME, "a) Z 9 (\n) "), 0);
	assert_int_equal(process_stat(getpid(), &stat), 0);
	assert_string_equal(stat.comm, "a) Z 9 (\n) ");
	assert_int_equal(stat.state, 'R');
	assert_int_equal(stat.ppid, getppid());
	assert_int_equal(stat.nr_threads, 1);
	assert_int_equal(process_of_thread(gettid()), getpid());
}

TEST(a_child_is_known_from_its_birth_until_it_is_reaped)
{
	uint64_t before = clock_ns(CLOCK_BOOTTIME);
	struct process_stat stat;
	autoclose int pidfd = -1;
	pid_t child = fork();

	if (!child)
		_exit(0);
	pidfd = pidfd_open(child, 0);
	assert_int_equal(process_of_pidfd(pidfd), child);
	assert_int_equal(process_stat(child, &stat), 0);
	assert_in_range(stat.start_ns, before - 10 * NS_PER_MS, clock_ns(CLOCK_BOOTTIME));
	assert_false(process_started_at(&stat, before - NS_PER_SEC));

	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_int_equal(process_stat(child, &stat), -ESRCH);
	assert_int_equal(process_of_thread(child), -ESRCH);
	assert_int_equal(process_of_pidfd(pidfd), -ESRCH);
	assert_int_equal(process_of_pidfd(STDOUT_FILENO), -EBADF);
}

TEST(a_cgroup_contains_those_below_it_and_not_its_namesakes)
{
	assert_true(cgroup_contains("/", "/a"));
	assert_true(cgroup_contains("/a", "/a"));
	assert_true(cgroup_contains("/a", "/a/b/c"));
	assert_false(cgroup_contains("/a", "/ab"));
	assert_false(cgroup_contains("/a/b", "/a"));
}

TEST(a_cgroup_is_named_from_the_root_or_by_its_folder)
{
	struct cgroup_ref by_path, by_folder;

	assert_int_equal(cgroup_resolve("/", &by_path, NULL), 0);
	assert_int_equal(cgroup_resolve(by_path.folder, &by_folder, NULL), 0);
	assert_string_equal(by_folder.path, "/");
	assert_int_equal(by_folder.id, by_path.id);
	cgroup_ref_clear(&by_folder);
	cgroup_ref_clear(&by_path);

	assert_int_equal(cgroup_resolve("..", &by_path, NULL), -ENOENT);
	assert_int_equal(cgroup_resolve("cgroup.procs", &by_path, NULL), -ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_cannot_forge_the_fields_after_it),
		cmocka_unit_test(a_child_is_known_from_its_birth_until_it_is_reaped),
		cmocka_unit_test(a_cgroup_contains_those_below_it_and_not_its_namesakes),
		cmocka_unit_test(a_cgroup_is_named_from_the_root_or_by_its_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
