/* SPDX-License-Identifier: MIT */
/* Metrics: formulas over the events of one row. */
#pragma once

#include "events/resolver.h"

/* A metric that needs no vendor table. A divisor of ROLE_NONE stands for the run time. */
struct builtin_metric {
	const char *name, *unit;
	const char *formula; /* for when it is asked for by name */
	double scale;
	enum event_role dividend, divisor; /* for when its events happen to be there; or none */
	const char *unless;		   /* a metric that says it better then */
	const char *description;
};

const struct builtin_metric *builtin_metric_find(const char *name);

/* Never changes once made, and needs neither the resolver nor the machine. */
struct metric_set;

/*
 * Adds to @events what the vendor metrics in @names need (a comma list, or NULL), then makes a
 * set of those and of every built-in metric that @events allows: ipc, ghz and the miss rates.
 */
int metric_set_resolve(struct metric_set **set, struct resolver *resolver, const char *names,
		       struct event_list *events, struct coretally_error *err);

/* The built-in metrics alone, for stored counts: their events are known only by name. */
int metric_set_from_names(struct metric_set **set, const char *const *event_names, size_t count);

void metric_set_free(struct metric_set *set);

size_t metric_set_count(const struct metric_set *set);

/* How many of the first metrics came from the names that were given. */
size_t metric_set_count_vendor(const struct metric_set *set);

/* How many of the first of those take a device's event, and so belong to no row. */
size_t metric_set_count_machine(const struct metric_set *set);

/* Whether a metric of the machine has one value in all, and not one for each core PMU. */
bool metric_set_spans_core_types(const struct metric_set *set, size_t index);

/* Whether a metric has a formula for the core PMU @pmu. */
bool metric_set_serves(const struct metric_set *set, size_t index, const char *pmu);

const struct coretally_metric *metric_set_get(const struct metric_set *set, size_t index);

struct metric_input {
	const char *pmu; /* of the row's core type, or NULL */
	uint64_t runtime_ns;
	uint64_t interval_ns;
	/* The count of the event at this place in the list that the set was made for. */
	struct coretally_count (*count_of)(size_t event, const void *ctx);
	const void *ctx;
};

/* Sets @value if the result is COUNTED or ESTIMATED. A division by zero is NOT_COUNTED. */
enum coretally_status metric_set_evaluate(const struct metric_set *set, size_t index,
					  const struct metric_input *input, double *value);
