// SPDX-License-Identifier: MIT
/* Which of a process's counts get its names when exec records go missing. */
#include <string.h>
#include <unistd.h>

#include "collect/ledger/exec_names.h"
#include "machine/process.h"
#include "testing.h"

static struct exec_names exec_names;
static struct task_ids ids;

static int start(void **state __attribute__((unused)))
{
	struct process_stat stat;

	exec_names_init(&exec_names,
			&(struct coretally_session_opts){ .exe = true, .cmdline = true });
	if (process_stat(getpid(), &stat))
		return -1;
	ids = (struct task_ids){ (__u32)getpid(), (__u32)getpid(), stat.start_ns };
	return 0;
}

static int finish(void **state __attribute__((unused)))
{
	cmdline_reader_finish(&exec_names.reader);
	task_cache_clear(&exec_names.processes);
	return 0;
}

static void send_record(enum record_kind kind, uint32_t execs, const char *text)
{
	struct exec_record *record = test_malloc(sizeof(*record) + strlen(text) + 1);

	*record = (struct exec_record){
		.record_kind = kind, .length = strlen(text) + 1, .execs = execs, .ids = ids
	};
	memcpy(record->text, text, record->length);
	exec_names_note(&exec_names, record);
	test_free(record);
}

static struct coretally_owner described(uint32_t execs, uid_t uid)
{
	struct coretally_owner owner = { .pid = getpid(), .start_ns = ids.start_ns, .uid = uid };

	exec_names_describe(&exec_names, &(struct task_identity){ .ids = ids, .execs = execs },
			    &owner);
	return owner;
}

TEST(names_go_to_their_own_exec_alone)
{
	send_record(RECORD_EXE, 3, "first");
	send_record(RECORD_CMDLINE, 3, "first secret");
	assert_string_equal(described(3, 0).cmdline, "first secret");
	assert_null(described(2, 0).exe);
	assert_null(described(4, 0).exe);

	send_record(RECORD_EXE, 4, "second");
	assert_string_equal(described(4, 0).exe, "/second");
	assert_null(described(4, 0).cmdline);
}

TEST(what_procfs_shows_goes_to_no_earlier_user_of_the_process)
{
	assert_null(described(1, geteuid() + 1).cmdline);
	assert_non_null(strstr(described(2, geteuid()).cmdline, "test_ledger_exec_names"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(names_go_to_their_own_exec_alone, start, finish),
		cmocka_unit_test_setup_teardown(
			what_procfs_shows_goes_to_no_earlier_user_of_the_process, start, finish),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
