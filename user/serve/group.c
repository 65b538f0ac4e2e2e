// SPDX-License-Identifier: MIT
#include "serve/group.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

struct group *groups_provide(struct group_list *groups, const char *name, int line,
			     struct coretally_error *err)
{
	struct group *group;

	for (size_t i = 0; i < groups->count; i++)
		if (strcmp(groups->items[i].name, name) == 0)
			return &groups->items[i];
	if (groups->count == MAX_GROUPS) {
		error_input(err, "there are more than %d groups", MAX_GROUPS);
		return NULL;
	}
	group = array_push(groups->items, groups->count);
	if (!group) {
		error_no_memory(err);
		return NULL;
	}
	snprintf(group->name, sizeof(group->name), "%s", name);
	group->line = line;
	return group;
}

void groups_clear(struct group_list *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		rules_clear(&groups->items[i].rules);
	free(groups->items);
	*groups = (struct group_list){ 0 };
}

static unsigned int traits_of(const struct group *group)
{
	unsigned int traits = 0;

	for (size_t i = 0; i < group->rules.count; i++)
		traits |= 1U << group->rules.items[i].trait;
	return traits;
}

bool groups_use(const struct group_list *groups, enum trait trait)
{
	for (size_t i = 0; i < groups->count; i++)
		if (traits_of(&groups->items[i]) & 1U << trait)
			return true;
	return false;
}

const struct group *groups_match(const struct group_list *groups,
				 const struct coretally_owner *owner)
{
	for (size_t i = 0; i < groups->count; i++) {
		const struct group *group = &groups->items[i];
		unsigned int fitting = 0;

		for (size_t j = 0; j < group->rules.count; j++)
			if (rule_fits(&group->rules.items[j], owner))
				fitting |= 1U << group->rules.items[j].trait;
		if (fitting == traits_of(group))
			return group;
	}
	return NULL;
}

static bool covers_rule(const struct group *group, const struct rule *rule)
{
	for (size_t i = 0; i < group->rules.count; i++)
		if (rule_covers(&group->rules.items[i], rule))
			return true;
	return false;
}

static bool covers(const struct group *earlier, const struct group *group)
{
	/* What a group asks of a trait that it does not name. */
	static const struct rule any[] = { { TRAIT_COMM, (char *)"*", 0 },
					   { TRAIT_CGROUP, (char *)"/*", 0 } };
	unsigned int covered = traits_of(group);

	for (size_t i = 0; i < group->rules.count; i++)
		if (!covers_rule(earlier, &group->rules.items[i]))
			covered &= ~(1U << group->rules.items[i].trait);
	for (size_t i = 0; i < ARRAY_SIZE(any); i++)
		if (covers_rule(earlier, &any[i]))
			covered |= 1U << any[i].trait;
	return !(traits_of(earlier) & ~covered);
}

const struct group *groups_find_cover(const struct group_list *groups, const struct group *group)
{
	for (const struct group *earlier = groups->items; earlier < group; earlier++)
		if (covers(earlier, group))
			return earlier;
	return NULL;
}
