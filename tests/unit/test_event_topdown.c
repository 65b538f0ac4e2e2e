// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "events/resolver.h"
#include "events/topdown.h"
#include "testing.h"

#define PMUS "sys/bus/event_source/devices/"

static struct machine *machine;
static struct resolver *resolver;
static struct event_list list;

static void describe_pmu(const char *name, const char *type, const char *cpus)
{
	scratch_write(type, PMUS "%s/type", name);
	scratch_write(cpus, PMUS "%s/cpus", name);
	scratch_write("config:0-7", PMUS "%s/format/event", name);
	scratch_write("config:8-15", PMUS "%s/format/umask", name);
	scratch_write("event=0x3c", PMUS "%s/events/other", name);
	scratch_write("event=0,umask=0x80", PMUS "%s/events/A", name);
	scratch_write("event=0,umask=0x83", PMUS "%s/events/B", name);
}

/* A and B are top-down events where there is a slots event, and plain ones elsewhere. */
static int open_machine(void **state)
{
	if (scratch_create(state))
		return -1;
	scratch_write("0-1", "sys/devices/system/cpu/online");
	describe_pmu("cpu_core", "4", "0");
	describe_pmu("cpu_atom", "10", "1");
	scratch_write("event=0,umask=4", PMUS "cpu_core/events/slots");
	return machine_open(&machine, scratch_folder(), NULL, NULL) ?:
		       resolver_open(&resolver, machine, NULL, NULL, NULL);
}

static int close_machine(void **state)
{
	event_list_clear(&list);
	resolver_free(resolver);
	machine_free(machine);
	return scratch_remove(state);
}

static void regroup(const char *typed)
{
	event_list_clear(&list);
	assert_int_equal(resolver_parse(resolver, typed, &list, NULL), 0);
	assert_int_equal(topdown_regroup(&list, NULL), 0);
}

static void assert_list_reads(const char *expected)
{
	char text[256] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	for (size_t i = 0; i < list.count; i++) {
		int group = list.events[i].group;
		bool first = group >= 0 && (!i || list.events[i - 1].group != group);
		bool last =
			group >= 0 && (i + 1 == list.count || list.events[i + 1].group != group);

		fprintf(out, "%s%s%s%s", i ? "," : "", first ? "{" : "", list.events[i].name,
			last ? "}" : "");
	}
	fclose(out);
	assert_string_equal(text, expected);
}

TEST(topdown_events_follow_slots)
{
	static const char *const typed_and_opened[][2] = {
		{ "A", "{slots,A}" },
		{ "cs,A,other,B", "cs,{slots,A,B},other" },
		{ "A,cs,slots,B", "{slots,A,B},cs" },
		{ "slots,cs,A", "cs,{slots,A}" },
		{ "{slots,other,A},cs", "{slots,other,A},cs" },
		{ "{other,A}", "{slots,other,A}" },
		{ "{other,A,slots}", "{slots,other,A}" },
		{ "{other,slots},cs,A", "{slots,other,A},cs" },
		{ "A,B,cs,{slots,other}", "cs,{slots,other,A,B}" },
		{ "{A},{B}", "{slots,A},{slots,B}" },
		{ "A,A", "{slots,A},{slots,A}" },
		{ "A:u,B:k,B:u", "{slots:u,A:u,B:u},{slots:k,B:k}" },
		{ "r8000", "{slots,r8000}" },
		{ "cpu_atom/A/", "cpu_atom/A/" },
		{ "cpu_atom/A/,slots", "cpu_atom/A/,slots" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(typed_and_opened); i++) {
		regroup(typed_and_opened[i][0]);
		assert_list_reads(typed_and_opened[i][1]);
	}
}

TEST(an_added_slots_is_as_if_typed)
{
	union event_attr typed;

	regroup("{slots,other,A}:uD");
	typed = list.events[0].encodings[0].attr;
	assert_true(typed.perf.pinned && typed.perf.exclude_kernel);
	regroup("{other,A}:uD");
	assert_int_equal(list.events[0].nr_encodings, 1);
	assert_memory_equal(&list.events[0].encodings[0].attr, &typed, sizeof(typed));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(topdown_events_follow_slots),
		cmocka_unit_test(an_added_slots_is_as_if_typed),
	};

	return cmocka_run_group_tests(tests, open_machine, close_machine);
}
