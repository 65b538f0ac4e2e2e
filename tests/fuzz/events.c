// SPDX-License-Identifier: MIT
/* The syntax and all that follows it, on the small machine and tables beside this file. */
#include "events/resolver.h"
#include "events/topdown.h"
#include "tests/fuzz/fuzz.h"

static void fuzz_text(char *text)
{
	static const struct logger silence;
	static struct resolver *resolver;
	static struct machine *machine;
	struct event_list list = {};
	struct coretally_error err;
	/* The nearest names are slow to find, and nobody wants them without an error to fill. */
	struct coretally_error *wanted = strlen(text) % 16 ? NULL : &err;

	if (!resolver &&
	    (machine_open(&machine, "tests/fuzz/machine", NULL, &err) ||
	     resolver_open(&resolver, machine, "tests/fuzz/machine/tables", &silence, &err)))
		abort();
	if (resolver_parse(resolver, text, &list, wanted))
		assert(!list.count && (!wanted || *err.message));
	if (topdown_regroup(&list, NULL))
		abort();
	for (size_t i = 0; i < list.count; i++) {
		const struct event *event = &list.events[i];

		assert(*event->name && event->unit && event->group < list.nr_groups);
		assert(!event->nr_encodings == (event->scope == EVENT_OF_TOOL));
	}
	event_list_clear(&list);
}
