// SPDX-License-Identifier: MIT
#include "events/topdown.h"

#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/source.h"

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
	autodefinition struct definition slots = {};

	return sysfs_find_alias(pmu, "slots", &slots, NULL) == 0;
}

static const struct encoding *share_of(const struct event *event)
{
	for (size_t i = 0; i < event->nr_encodings; i++)
		if (topdown_is_share(&event->encodings[i]) && has_slots(event->encodings[i].pmu))
			return &event->encodings[i];
	return NULL;
}

static bool counts(const struct event *event, const struct pmu *pmu, uint64_t config)
{
	const struct perf_event_attr *attr = event_attr_on(event, pmu);

	return attr && attr->type == pmu->type && attr->config == config;
}

static struct event *find_member(const struct event_list *list, int group, const struct pmu *pmu,
				 uint64_t config)
{
	for (size_t i = 0; group >= 0 && i < list->count; i++)
		if (list->events[i].group == group && counts(&list->events[i], pmu, config))
			return &list->events[i];
	return NULL;
}

/* The modifiers that say where an event counts, as they follow a name. */
struct mode {
	char text[sizeof(":ukhIGH")];
};

static struct mode mode_of(const struct perf_event_attr *attr)
{
	bool levels = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv;
	struct mode mode;

	snprintf(mode.text, sizeof(mode.text), ":%s%s%s%s%s%s",
		 levels && !attr->exclude_user ? "u" : "",
		 levels && !attr->exclude_kernel ? "k" : "", levels && !attr->exclude_hv ? "h" : "",
		 attr->exclude_idle ? "I" : "", attr->exclude_host ? "G" : "",
		 attr->exclude_guest ? "H" : "");
	return mode.text[1] ? mode : (struct mode){};
}

/*
 * A typed group keeps its members, and may take a loose slots. Shares count in their leader's mode,
 * and a group has room for each of them once.
 */
static struct event *find_leader(const struct event_list *list, int group,
				 const struct encoding *share)
{
	const struct pmu *pmu = share->pmu;
	struct event *leader = find_member(list, group, pmu, SLOTS_CONFIG);

	for (size_t i = 0; !leader && i < list->count; i++) {
		struct event *event = &list->events[i];

		if (counts(event, pmu, SLOTS_CONFIG) && (group < 0 || event->group < 0) &&
		    !strcmp(mode_of(event_attr_on(event, pmu)).text,
			    mode_of(&share->attr.perf).text) &&
		    !find_member(list, event->group, pmu, share->attr.perf.config))
			leader = event;
	}
	return leader;
}

static struct event *add_leader(struct event_list *list, size_t member,
				const struct encoding *share)
{
	autofree char *origin = text_format("%s/events/slots", share->pmu->path);
	struct event *slots = origin ? array_push(list->events, list->count) : NULL;
	struct encoding *encoding = slots ? encoding_add(slots, share->pmu, "sysfs", origin) : NULL;

	if (!encoding)
		return NULL;
	encoding->attr = share->attr;
	encoding->attr.perf.config = SLOTS_CONFIG;
	slots->name = text_format("slots%s", mode_of(&share->attr.perf).text);
	slots->unit = strdup("");
	slots->scale = 1;
	slots->group = -1;
	slots->typed_at = list->events[member].typed_at;
	return slots->name && slots->unit ? slots : NULL;
}

/* Puts @event just before @place, which may be the list's end, and returns where it is then. */
static struct event *move_before(struct event *event, struct event *place)
{
	struct event moved = *event;

	if (place > event)
		memmove(event, event + 1, (size_t)(--place - event) * sizeof(*event));
	else
		memmove(place + 1, place, (size_t)(event - place) * sizeof(*event));
	*place = moved;
	return place;
}

/* The same, into the group of @member. */
static struct event *join(struct event *event, const struct event *member, struct event *place)
{
	event->group = member->group;
	event->weak_group = member->weak_group;
	return move_before(event, place);
}

static struct event *first_of(const struct event_list *list, struct event *member)
{
	while (member > list->events && member[-1].group == member->group)
		member--;
	return member;
}

static struct event *end_of(const struct event_list *list, struct event *member)
{
	int group = member->group;

	while (member < list->events + list->count && member->group == group)
		member++;
	return member;
}

/* The kernel takes these two from a group's leader alone. */
static void take_pinning(const struct event_list *list, struct event *leader, const struct pmu *pmu)
{
	struct perf_event_attr *leading = event_attr_on(leader, pmu);

	for (struct event *member = end_of(list, leader); --member > leader;) {
		struct perf_event_attr *attr = event_attr_on(member, pmu);

		if (!attr)
			continue;
		leading->pinned |= attr->pinned;
		leading->exclusive |= attr->exclusive;
		attr->pinned = attr->exclusive = 0;
	}
}

/* Puts the event at @index, which opens as @share, in a group that slots leads. */
static int give_leader(struct event_list *list, size_t index, const struct encoding *share)
{
	struct event *leader = find_leader(list, list->events[index].group, share), *event;

	leader = leader ?: add_leader(list, index, share);
	if (!leader)
		return -ENOMEM;
	event = &list->events[index];
	if (event->group < 0 && leader->group >= 0) {
		event = join(event, leader, end_of(list, leader));
		leader = find_member(list, event->group, share->pmu, SLOTS_CONFIG);
	} else if (event->group < 0) {
		event->group = list->nr_groups++;
	}
	take_pinning(list, join(leader, event, first_of(list, event)), share->pmu);
	return 0;
}

int topdown_regroup(struct event_list *list, struct coretally_error *err)
{
	for (size_t i = 0; i < list->count;) {
		const struct encoding *own = list->events[i].encodings;
		const struct encoding *share = share_of(&list->events[i]);

		if (share && give_leader(list, i, share))
			return error_no_memory(err);
		/* Another event may have taken its place. */
		i += list->events[i].encodings == own;
	}
	return 0;
}
