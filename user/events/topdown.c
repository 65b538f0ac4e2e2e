// SPDX-License-Identifier: MIT
#include "events/topdown.h"

#include "base/cleanup.h"
#include "base/file.h"

/* Event 0 with a umask of 0x80 to 0x87; slots is umask 4. */
#define SHARE_MASK (~UINT64_C(0x700))
#define SHARE_CONFIG 0x8000
#define SLOTS_CONFIG 0x400

bool topdown_is_share(const struct encoding *encoding)
{
	return encoding->pmu->is_core && encoding->attr.perf.type == encoding->pmu->type &&
	       (encoding->attr.perf.config & SHARE_MASK) == SHARE_CONFIG;
}

static bool has_slots(const struct pmu *pmu)
{
	autofree char *terms = NULL;

	return file_read(&terms, "%s/events/slots", pmu->path) == 0;
}

static bool is_led_by_slots(const struct event_list *list, const struct event *member,
			    const struct pmu *pmu)
{
	for (const struct event *event = list->events; member->group >= 0 && event < member;
	     event++)
		for (size_t i = 0; event->group == member->group && i < event->nr_encodings; i++)
			if (event->encodings[i].pmu == pmu)
				return event->encodings[i].attr.perf.config == SLOTS_CONFIG;
	return false;
}

int topdown_check_leaders(const struct event_list *list, struct coretally_error *err)
{
	for (const struct event *event = list->events; event < list->events + list->count;
	     event++) {
		for (size_t i = 0; i < event->nr_encodings; i++) {
			const struct pmu *pmu = event->encodings[i].pmu;

			if (!topdown_is_share(&event->encodings[i]) ||
			    is_led_by_slots(list, event, pmu) || !has_slots(pmu))
				continue;
			return error_hint(
				err,
				error_input(err, "%s counts on %s only in a group that slots leads",
					    event->name, pmu->name),
				"write '{slots,%s}', or use -M TopdownL1", event->name);
		}
	}
	return 0;
}
