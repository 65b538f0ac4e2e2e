/* SPDX-License-Identifier: MIT */
/* The lines of a process group, made into rules that fit what their author meant. */
#pragma once

#include <coretally.h>

enum trait {
	TRAIT_COMM,
	TRAIT_EXE,
	TRAIT_CMDLINE,
	TRAIT_CGROUP,
	TRAIT_USER,
	NR_TRAITS,
};

struct rule {
	enum trait trait;
	char *glob;
	uid_t uid;
};

struct rule_list {
	struct rule *items;
	size_t count;
};

/* Adds the rules that the line "@key = @value" stands for. */
int rules_add(struct rule_list *rules, const char *key, const char *value,
	      struct coretally_error *err);
void rules_clear(struct rule_list *rules);

bool rule_fits(const struct rule *rule, const struct coretally_owner *owner);

/* Whether @rule surely fits every process that @other fits. */
bool rule_covers(const struct rule *rule, const struct rule *other);
