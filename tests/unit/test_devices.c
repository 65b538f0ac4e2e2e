// SPDX-License-Identifier: MIT
/* Device counters across a suspend. The kernel's clock stands in for a device. */
#include <unistd.h>

#include "base/clock.h"
#include "collect/devices.h"
#include "testing.h"

#define STRETCH_NS (20 * NS_PER_MS)

struct bench {
	struct pmu pmu;
	struct encoding encoding;
	struct event event;
	struct schema *schema;
	struct devices devices;
};

static void prepare(struct bench *bench)
{
	*bench = (struct bench){
		.pmu.name = (char *)"power",
		.encoding = { .pmu = &bench->pmu,
			      .attr.perf = { .type = PERF_TYPE_SOFTWARE,
					     .size = sizeof(struct perf_event_attr) } },
		.event = { .name = (char *)"energy",
			   .unit = (char *)"",
			   .scale = 1,
			   .scope = EVENT_OF_DEVICE,
			   .group = -1,
			   .encodings = &bench->encoding,
			   .nr_encodings = 1 },
		.schema = schema_new(1, 0),
	};
	cpuset_add(&bench->pmu.cpus, 0);
	assert_int_equal(schema_set_type(bench->schema, 0, "cpu", NULL), 0);
	assert_int_equal(devices_open(&bench->devices, &(struct event_list){ &bench->event, 1, 0 },
				      false, NULL),
			 0);
}

static void finish(struct bench *bench)
{
	devices_close(&bench->devices);
	schema_unref(bench->schema);
}

/* The count of one stretch for each letter of @stretches; in an 's' the machine seems to sleep. */
static struct coretally_count count_over(struct bench *bench, const char *stretches)
{
	struct tally *tally = tally_new(bench->schema, CORETALLY_BY_TYPE);
	struct coretally_snapshot *snapshot;
	struct coretally_count count;

	for (; *stretches; stretches++) {
		usleep(STRETCH_NS / 1000);
		if (*stretches == 's')
			bench->devices.suspend.asleep_ns -= (int64_t)NS_PER_SEC;
		assert_int_equal(devices_collect(&bench->devices, tally, NULL), 0);
	}
	assert_int_equal(tally_snapshot(tally, 0, 0, &snapshot), 0);
	count = coretally_snapshot_device_count(snapshot, 0)->count;
	coretally_snapshot_free(snapshot);
	tally_free(tally);
	return count;
}

TEST(a_stretch_with_a_suspend_is_not_counted_and_the_next_is)
{
	struct coretally_count count;
	struct bench bench;

	prepare(&bench);
	devices_enable(&bench.devices, true);
	count = count_over(&bench, "s");
	assert_int_equal(count.status, CORETALLY_NOT_COUNTED);
	assert_int_equal(count.raw, 0);
	count = count_over(&bench, "-");
	assert_int_equal(count.status, CORETALLY_COUNTED);
	assert_in_range(count.raw, STRETCH_NS * 9 / 10, 2 * count.enabled_ns);
	finish(&bench);
}

TEST(a_sum_over_a_suspend_is_an_estimate)
{
	struct coretally_count count;
	struct bench bench;

	prepare(&bench);
	devices_enable(&bench.devices, true);
	count = count_over(&bench, "-s-");
	assert_int_equal(count.status, CORETALLY_ESTIMATED);
	assert_true(count.enabled_ns >= count.running_ns + STRETCH_NS);
	assert_true(count.raw >= 2 * STRETCH_NS * 9 / 10);
	finish(&bench);
}

TEST(a_suspend_does_not_enable_them)
{
	struct bench bench;

	prepare(&bench);
	assert_int_equal(count_over(&bench, "s-").enabled_ns, 0);
	finish(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stretch_with_a_suspend_is_not_counted_and_the_next_is),
		cmocka_unit_test(a_sum_over_a_suspend_is_an_estimate),
		cmocka_unit_test(a_suspend_does_not_enable_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
