// SPDX-License-Identifier: MIT
#include "events/resolver.h"
#include "events/topdown.h"
#include "testing.h"

#define PMU "sys/bus/event_source/devices/cpu/"

static int check(const char *text)
{
	struct event_list list = { 0 };
	struct resolver *resolver;
	struct machine *machine;
	int ret;

	assert_int_equal(machine_open(&machine, scratch_folder(), NULL, NULL), 0);
	assert_int_equal(resolver_open(&resolver, machine, NULL, NULL, NULL), 0);
	assert_int_equal(resolver_parse(resolver, text, &list, NULL), 0);
	ret = topdown_check_leaders(&list, NULL);
	event_list_clear(&list);
	resolver_free(resolver);
	machine_free(machine);
	return ret;
}

TEST(a_share_needs_slots_as_its_leader_where_the_pmu_has_slots)
{
	scratch_write("0", "sys/devices/system/cpu/online");
	scratch_write("4", PMU "type");
	scratch_write("config:0-7", PMU "format/event");
	scratch_write("config:8-15", PMU "format/umask");
	assert_int_equal(check("r8000"), 0);

	scratch_write("event=0x00,umask=0x4", PMU "events/slots");
	scratch_write("event=0x00,umask=0x80", PMU "events/topdown-retiring");
	assert_int_equal(check("{slots,cycles,topdown-retiring}"), 0);
	assert_int_equal(check("topdown-retiring"), -EINVAL);
	assert_int_equal(check("slots,topdown-retiring"), -EINVAL);
	assert_int_equal(check("{cycles,slots,topdown-retiring}"), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_share_needs_slots_as_its_leader_where_the_pmu_has_slots),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
