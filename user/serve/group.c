// SPDX-License-Identifier: MIT
#include "serve/group.h"

#include <fnmatch.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/error.h"
#include "base/number.h"

#define MAX_COMM 15

static const char *const trait_names[NR_TRAITS] = {
	[TRAIT_COMM] = "comm",	   [TRAIT_EXE] = "exe",	  [TRAIT_CMDLINE] = "cmdline",
	[TRAIT_CGROUP] = "cgroup", [TRAIT_USER] = "user",
};

static int parse_user(const char *text, uid_t *uid, struct coretally_error *err)
{
	const struct passwd *user;
	uint64_t number;

	if (!number_parse(text, &number) && number < UINT32_MAX) {
		*uid = (uid_t)number;
		return 0;
	}
	user = getpwnam(text);
	if (!user)
		return error_hint(err, error_input(err, "there is no user '%s'", text),
				  "give a user's name or number");
	*uid = user->pw_uid;
	return 0;
}

/* With its first slash and without its last, so that the root is "" and leads every path. */
static char *cgroup_glob(const char *text)
{
	char *glob, *end;

	if (asprintf(&glob, "/%s", text + strspn(text, "/")) < 0)
		return NULL;
	for (end = strchr(glob, '\0'); end > glob && end[-1] == '/';)
		*--end = '\0';
	return glob;
}

static int parse_rule(struct rule *rule, const char *key, const char *value,
		      struct coretally_error *err)
{
	while (rule->trait < NR_TRAITS && strcasecmp(key, trait_names[rule->trait]) != 0)
		rule->trait++;
	if (rule->trait == NR_TRAITS)
		return error_hint(
			err, error_input(err, "a group has no key '%s'", key),
			"use comm, exe, cmdline, cgroup or user; settings go before the first group");
	if (!*value)
		return error_input(err, "%s needs a value", key);
	if (rule->trait == TRAIT_USER)
		return parse_user(value, &rule->uid, err);
	if (rule->trait == TRAIT_COMM && strcspn(value, "*?[\\") > MAX_COMM)
		return error_hint(err,
				  error_input(err, "the kernel keeps %d bytes of a name", MAX_COMM),
				  "write comm = %.*s, or match with exe", MAX_COMM, value);
	if (rule->trait == TRAIT_EXE && !strchr("/*?[", *value))
		return error_hint(err, error_input(err, "exe is matched against a whole path"),
				  "write exe = */%s", value);
	rule->glob = rule->trait == TRAIT_CGROUP ? cgroup_glob(value) : strdup(value);
	return rule->glob ? 0 : error_no_memory(err);
}

static struct group *find_or_add(struct group_list *groups, const char *name,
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
	if (group)
		snprintf(group->name, sizeof(group->name), "%s", name);
	else
		error_no_memory(err);
	return group;
}

int groups_add_rule(struct group_list *groups, const char *name, const char *key, const char *value,
		    struct coretally_error *err)
{
	struct group *group = find_or_add(groups, name, err);
	struct rule *rule;

	if (!group)
		return err->code;
	rule = array_push(group->rules, group->nr_rules);
	return rule ? parse_rule(rule, key, value, err) : error_no_memory(err);
}

void groups_clear(struct group_list *groups)
{
	for (size_t i = 0; i < groups->count; i++) {
		for (size_t j = 0; j < groups->items[i].nr_rules; j++)
			free(groups->items[i].rules[j].glob);
		free(groups->items[i].rules);
	}
	free(groups->items);
	*groups = (struct group_list){ 0 };
}

bool groups_use(const struct group_list *groups, enum trait trait)
{
	for (size_t i = 0; i < groups->count; i++)
		for (size_t j = 0; j < groups->items[i].nr_rules; j++)
			if (groups->items[i].rules[j].trait == trait)
				return true;
	return false;
}

static bool rule_fits(const struct rule *rule, const struct coretally_owner *owner)
{
	const char *const names[NR_TRAITS] = {
		[TRAIT_COMM] = owner->comm,
		[TRAIT_EXE] = owner->exe,
		[TRAIT_CMDLINE] = owner->cmdline,
		[TRAIT_CGROUP] = owner->cgroup,
	};

	if (rule->trait == TRAIT_USER)
		return owner->uid == rule->uid;
	return names[rule->trait] &&
	       fnmatch(rule->glob, names[rule->trait],
		       rule->trait == TRAIT_CGROUP ? FNM_LEADING_DIR : 0) == 0;
}

const struct group *groups_match(const struct group_list *groups,
				 const struct coretally_owner *owner)
{
	for (size_t i = 0; i < groups->count; i++) {
		const struct group *group = &groups->items[i];
		unsigned int named = 0, fitting = 0;

		for (size_t j = 0; j < group->nr_rules; j++) {
			named |= 1U << group->rules[j].trait;
			if (rule_fits(&group->rules[j], owner))
				fitting |= 1U << group->rules[j].trait;
		}
		if (fitting == named)
			return group;
	}
	return NULL;
}
