/* SPDX-License-Identifier: MIT */
/* From cgroup ids to paths: one scan, kept up to date by the kernel's records. */
#pragma once

#include <coretally.h>

#include "base/table.h"
#include "collect/ledger/abi.h"

struct cgroup_names {
	char *mount; /* NULL if there is no cgroup v2 */
	struct table paths, removed;
	uint64_t scanned_ns; /* 0 until names are wanted */
	bool missed_records;
};

int cgroup_names_init(struct cgroup_names *names, struct coretally_error *err);
void cgroup_names_clear(struct cgroup_names *names);

/* Scans the hierarchy, the first time that it is called. */
int cgroup_names_want(struct cgroup_names *names, struct coretally_error *err);

void cgroup_names_note(struct cgroup_names *names, const struct cgroup_record *record);

/* NULL for a cgroup outside our view. Lasts until the next record or expiry. */
const char *cgroup_names_path(struct cgroup_names *names, uint64_t id);

/* Call after each poll. */
void cgroup_names_expire(struct cgroup_names *names);
