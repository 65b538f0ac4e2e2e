/* SPDX-License-Identifier: MIT */
/* How a metric set is built. Private to events/. */
#pragma once

#include "events/formula.h"

/* One way to compute a metric. A row takes the first that its core type supports. */
struct variant {
	const char *pmu; /* NULL for any */
	struct formula *formula;
	double scale;
	bool of_machine;  /* it takes a device's event */
	bool is_estimate; /* it takes a table's figure in place of a measured one */
};

struct metric {
	struct coretally_metric about; /* owns its strings */
	struct variant *variants;
	size_t nr_variants;
	bool of_machine; /* one of its variants is */
};

struct metric_set {
	struct metric *metrics;
	size_t count, nr_named, nr_machine;
};

/* NULL past the last one. */
const struct builtin_metric *builtin_metric_at(size_t index);

struct metric *metric_set_find(const struct metric_set *set, const char *name);

/* Adds a way to compute the metric @name. It takes the formula, also when it fails with -ENOMEM. */
int metric_set_add(struct metric_set *set, const char *name, const char *unit,
		   struct variant variant);

/* Whether @set can compute the metric @name on @pmu, which may be NULL for any. */
bool metric_set_has(const struct metric_set *set, const char *name, const char *pmu);

/* Adds the vendor metrics in @names to @set, and the events that they need to @events. */
int vendor_add_metrics(struct metric_set *set, struct resolver *resolver, const char *names,
		       struct event_list *events, struct coretally_error *err);
