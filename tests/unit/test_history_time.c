// SPDX-License-Identifier: MIT
/* History over time: roll-up, retention, restarts, reboots and clocks. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "history/migrations.h"
#include "tests/unit/fake_history.h"

#define PERIOD (10 * NS_PER_SEC)
#define AT(ns) (FAKE_EPOCH + (int64_t)(ns))

static void assert_sound(void)
{
	assert_int_equal(fake_sql("SELECT count(*) FROM pragma_foreign_key_check"), 0);
	assert_int_equal(
		fake_sql("SELECT count(*) FROM parts WHERE id NOT IN (SELECT part FROM counts)"),
		0);
}

TEST(any_range_sums_to_what_went_in)
{
	enum {
		PERIODS = 760,
		LASTING = 3
	};
	static uint64_t all[PERIODS], first[PERIODS];
	struct history_settings settings = HISTORY_DEFAULTS;
	struct coretally_owner lasting[LASTING];
	struct fake fake;

	settings.period_retention_ns = NS_PER_DAY;
	fake_init(&fake);
	fake_start(&fake, "boot", &settings);
	for (size_t i = 0; i < LASTING; i++)
		lasting[i] = fake_fork(&fake, "lasting", NULL);
	for (size_t period = 0; period < PERIODS; period++) {
		for (size_t i = random_below(5); i > 0; i--) {
			uint64_t amount = 1 + random_below(1000000),
				 who = random_below(LASTING + 1);

			if (who == LASTING)
				fake_run_and_exit(&fake, fake_fork(&fake, "short", NULL), amount);
			else
				fake_run(&fake, lasting[who], random_below(2), amount);
			all[period] += amount;
			first[period] += who == 0 ? amount : 0;
		}
		fake_tick(&fake, PERIOD);
	}
	assert_int_equal(fake_sql("SELECT count(*) FROM spans WHERE level = 2"), 2);
	for (int round = 0; round < 25; round++) {
		size_t from = random_below(PERIODS), to = from + 1 + random_below(PERIODS - from);
		struct history_query query = { AT(from * PERIOD), AT(to * PERIOD),
					       .step_ns = (int64_t)(random_below(3) * 35 *
								    NS_PER_MINUTE) };
		uint64_t of_all = 0, of_first = 0;
		struct seen seen = fake_ask(&fake, query);

		for (size_t period = from; period < to; period++) {
			of_all += all[period];
			of_first += first[period];
		}
		assert_int_equal(seen.runtime_ns, of_all);
		assert_int_equal(seen.raw, of_all);
		assert_int_equal(seen.interval_ns, (to - from) * PERIOD);
		assert_int_equal(seen.nr_gaps, 0);
		query.pids = &lasting[0].pid;
		query.nr_pids = 1;
		assert_int_equal(fake_ask(&fake, query).raw, of_first);
	}
	fake_stop(&fake);
	fake_clear(&fake);
}

TEST(a_series_has_a_report_for_each_step_though_collections_come_late)
{
	struct coretally_owner process;
	struct fake fake;
	struct seen seen;

	fake_init(&fake);
	fake.boot_unix_ns += 3 * NS_PER_MS;
	fake_start(&fake, "boot", NULL);
	process = fake_fork(&fake, "steady", NULL);
	for (uint64_t period = 0; period < 30; period++) {
		fake_run(&fake, process, 0, 1 + period / 6);
		fake_tick(&fake, PERIOD);
	}
	seen = fake_ask(&fake, (struct history_query){ AT(NS_PER_MINUTE), AT(4 * NS_PER_MINUTE),
						       .step_ns = NS_PER_MINUTE });
	assert_int_equal(seen.nr_reports, 3);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(seen.report_runtime_ns[i], 6 * (i + 2));
	fake_stop(&fake);
	fake_clear(&fake);
}

TEST(age_coarsens_and_then_removes)
{
	struct history_settings settings = HISTORY_DEFAULTS;
	struct coretally_owner process;
	struct fake fake;
	struct seen seen;

	settings.period_retention_ns = 10 * NS_PER_MINUTE;
	settings.minute_retention_ns = NS_PER_HOUR;
	settings.retention_ns = 3 * NS_PER_HOUR;
	fake_init(&fake);
	fake_start(&fake, "boot", &settings);
	process = fake_fork(&fake, "steady", NULL);
	for (int period = 0; period < 5 * 360 + 3; period++) {
		fake_run(&fake, process, 0, 1);
		fake_run_and_exit(&fake, fake_fork(&fake, "short", NULL), 1);
		fake_tick(&fake, PERIOD);
	}
	/* Of five hours, the first two are gone. Ten seconds are answered by what holds them. */
	seen = fake_ask(&fake, (struct history_query){ .since = AT(0) });
	assert_int_equal(seen.runtime_ns, 2 * (3 * 360 + 3));
	assert_int_equal(seen.gaps[0].until, AT(2 * NS_PER_HOUR));
	assert_string_equal(seen.gaps[0].cause, "before-history");
	for (size_t i = 0; i < 3; i++) {
		static const uint64_t minute[] = { 150, 270, 295 };
		static const uint64_t resolution[] = { NS_PER_HOUR, NS_PER_MINUTE, PERIOD };
		int64_t since = AT(minute[i] * NS_PER_MINUTE);

		seen = fake_ask(&fake,
				(struct history_query){ .since = since, .until = since + PERIOD });
		assert_int_equal(seen.interval_ns, resolution[i]);
		assert_int_equal(seen.nr_rows, 2);
	}
	fake_stop(&fake);
	assert_sound();
	fake_clear(&fake);
}

TEST(size_is_bounded_and_the_newest_stays)
{
	struct history_settings settings = HISTORY_DEFAULTS;
	struct fake fake;

	settings.max_bytes = HISTORY_MIN_BYTES;
	settings.process_budget = UINT32_MAX;
	fake_init(&fake);
	fake_start(&fake, "boot", &settings);
	for (int period = 0; period < 300; period++) {
		for (int i = 0; i < 100; i++)
			fake_run_and_exit(&fake, fake_fork(&fake, "short", NULL), 1);
		fake_tick(&fake, period % 2 ? PERIOD : 5 * PERIOD);
		assert_in_range(fake.archive->stats.size_bytes, 1, settings.max_bytes);
	}
	assert_int_equal(fake_ask(&fake, (struct history_query){ .since = AT(149 * NS_PER_MINUTE) })
				 .runtime_ns,
			 200);
	assert_in_range(fake_ask(&fake, (struct history_query){ 0 }).runtime_ns, 200, 15000);
	fake_stop(&fake);
	assert_sound();
	fake_clear(&fake);
}

TEST(a_restart_leaves_a_gap_and_one_process_but_a_reboot_makes_two)
{
	static const char *const boots[] = { "first", "first", "second" };
	struct coretally_owner process;
	struct fake fake;
	struct seen seen;

	fake_init(&fake);
	process = fake_fork(&fake, "twin", NULL);
	for (size_t i = 0; i < 3; i++) {
		fake.now_ns = NS_PER_HOUR + i * NS_PER_MINUTE;
		fake_start(&fake, boots[i], NULL);
		fake_run(&fake, process, 0, UINT64_C(1) << i);
		fake_tick(&fake, NS_PER_SEC);
		fake_stop(&fake);
	}
	seen = fake_ask(&fake, (struct history_query){ .pids = &process.pid, .nr_pids = 1 });
	assert_int_equal(seen.nr_rows, 2);
	assert_int_equal(seen.rows[0].runtime_ns, 3);
	assert_int_equal(seen.rows[1].runtime_ns, 4);
	assert_int_equal(seen.nr_gaps, 2);
	assert_int_equal(seen.gaps[0].since, AT(NS_PER_SEC));
	assert_int_equal(seen.gaps[0].until, AT(NS_PER_MINUTE));
	assert_string_equal(seen.gaps[0].cause, "start");
	assert_int_equal(
		fake_ask_as(&fake, (struct history_query){ 0 }, CORETALLY_BY_COMM, 0).nr_rows, 1);
	fake_clear(&fake);
}

TEST(a_jumping_clock_expires_nothing_and_counts_nothing_twice)
{
	static const int64_t years = (int64_t)(3650 * NS_PER_DAY);
	static const int64_t jumps[] = { 0, years, -years, -(int64_t)NS_PER_MINUTE };
	struct coretally_owner process;
	struct fake fake;
	struct seen seen;

	fake_init(&fake);
	fake_start(&fake, "first", NULL);
	process = fake_fork(&fake, "steady", NULL);
	for (int period = 0; period < 4 * 12; period++) {
		fake.boot_unix_ns += period % 12 ? 0 : jumps[period / 12];
		fake_run(&fake, process, 0, 1);
		fake_tick(&fake, PERIOD);
	}
	fake_stop(&fake);
	seen = fake_ask(&fake, (struct history_query){ 0 });
	assert_int_equal(seen.runtime_ns, 48);
	assert_string_equal(seen.gaps[0].cause, "clock");

	fake.boot_unix_ns += 2 * years;
	fake_start(&fake, "second", NULL);
	fake_tick(&fake, PERIOD);
	fake_stop(&fake);
	assert_int_equal(fake_ask(&fake, (struct history_query){ 0 }).runtime_ns, 48);
	fake_clear(&fake);
}

TEST(missed_snapshots_are_a_gap)
{
	struct fake fake;
	struct seen seen;

	fake_init(&fake);
	fake_start(&fake, "boot", NULL);
	fake_tick(&fake, NS_PER_SEC);
	coretally_snapshot_free(fake_snapshot(&fake, 2 * NS_PER_SEC));
	fake_tick(&fake, NS_PER_SEC);
	seen = fake_ask(&fake, (struct history_query){ 0 });
	assert_int_equal(seen.nr_gaps, 1);
	assert_string_equal(seen.gaps[0].cause, "stall");
	assert_int_equal(fake.archive->stats.gap_ns, 2 * NS_PER_SEC);
	fake_stop(&fake);
	fake_clear(&fake);
}

TEST(a_cut_under_an_open_connection_is_an_error_and_no_bus_error)
{
	struct db *writer, *reader;
	char index[PATH_MAX];

	snprintf(index, sizeof(index), "%s/" HISTORY_FILE "-shm", scratch_folder());
	assert_int_equal(history_open_writer(&writer, scratch_folder(), NULL), 0);
	assert_int_equal(history_open_reader(&reader, scratch_folder(), NULL), 0);
	db_run(writer, "BEGIN IMMEDIATE");
	assert_int_equal(truncate(index, 0), 0);
	db_run(writer, "INSERT INTO boots VALUES (1, 'after the cut', 0)");
	assert_int_equal(db_end(writer, "write", NULL), -ESTALE);
	db_close(writer);
	/* The reader still has the old mapping, which a new connection would share. */
	assert_int_equal(history_open_writer(&writer, scratch_folder(), NULL), -ESTALE);
	db_run(reader, "SELECT count(*) FROM parts");
	assert_int_equal(db_end(reader, "read", NULL), -ESTALE);
	db_close(reader);
	assert_int_equal(history_open_writer(&writer, scratch_folder(), NULL), 0);
	assert_int_equal(db_run(writer, "SELECT quick_check = 'ok' FROM pragma_quick_check"), 1);
	db_close(writer);
}

TEST(migrations_run_once_and_all_or_not_at_all)
{
	const char *steps[16] = { "this step is behind us" };
	struct db *db;
	int version;

	assert_int_equal(history_open_writer(&db, scratch_folder(), NULL), 0);
	version = (int)db_run(db, "PRAGMA user_version");
	steps[version] = "ALTER TABLE parts ADD nice";
	steps[version + 1] = "a mistake";
	history_migrate(db, steps, version + 2);
	assert_int_not_equal(db_end(db, "migrate", NULL), 0);
	assert_int_equal(db_run(db, "PRAGMA user_version"), version);
	for (int again = 0; again < 2; again++)
		history_migrate(db, steps, version + 1);
	assert_int_equal(db_run(db, "SELECT count(nice) + 1 FROM parts"), 1);
	assert_int_equal(db_end(db, "migrate", NULL), 0);
	db_close(db);
	assert_int_equal(history_open_writer(&db, scratch_folder(), NULL), -EPROTO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(any_range_sums_to_what_went_in),
		scratch_test(a_series_has_a_report_for_each_step_though_collections_come_late),
		scratch_test(age_coarsens_and_then_removes),
		scratch_test(size_is_bounded_and_the_newest_stays),
		scratch_test(a_restart_leaves_a_gap_and_one_process_but_a_reboot_makes_two),
		scratch_test(a_jumping_clock_expires_nothing_and_counts_nothing_twice),
		scratch_test(missed_snapshots_are_a_gap),
		scratch_test(a_cut_under_an_open_connection_is_an_error_and_no_bus_error),
		scratch_test(migrations_run_once_and_all_or_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
