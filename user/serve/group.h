/* SPDX-License-Identifier: MIT */
/* Named groups of processes, as the configuration describes them. */
#pragma once

#include "serve/rule.h"

#define MAX_GROUPS 256
#define MAX_GROUP_NAME 40

struct group {
	char name[MAX_GROUP_NAME + 1];
	int line; /* of its first heading */
	struct rule_list rules;
};

struct group_list {
	struct group *items;
	size_t count;
};

/* Finds the group @name, or makes it at @line. NULL with an error. */
struct group *groups_provide(struct group_list *groups, const char *name, int line,
			     struct coretally_error *err);
void groups_clear(struct group_list *groups);

bool groups_use(const struct group_list *groups, enum trait trait);

/* The first group in which, for each trait that it names, a rule fits @owner; or NULL. */
const struct group *groups_match(const struct group_list *groups,
				 const struct coretally_owner *owner);

/* An earlier group that surely takes every process of @group, or NULL. */
const struct group *groups_find_cover(const struct group_list *groups, const struct group *group);
