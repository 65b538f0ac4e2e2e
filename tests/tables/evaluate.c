// SPDX-License-Identifier: MIT
/*
 * evaluate ROOT TABLES: resolves -M all for that machine, and prints each metric's name, core PMU
 * or "all", status and value. An event's count is made from its encoding, as in formulas.py.
 */
#include <stdio.h>

#include "events/metric.h"
#include "events/source.h"

#define RUNTIME_NS 700000000
#define INTERVAL_NS 2000000000

struct source {
	const struct event_list *events;
	const struct pmu *core;
};

static uint64_t made_up_count(const struct perf_event_attr *attr)
{
	uint64_t mixed = attr->type + 3 * attr->config + 5 * attr->config1 + 7 * attr->config2 +
			 11 * (uint64_t)attr->exclude_user + 13 * (uint64_t)attr->exclude_kernel;

	return 1000 + mixed * 0x9e3779b97f4a7c15 % 999983;
}

static struct coretally_count count_of(size_t index, const void *ctx)
{
	const struct source *source = ctx;
	const struct event *event = &source->events->events[index];
	struct coretally_count count = { .status = CORETALLY_UNSUPPORTED };

	for (size_t i = 0; i < event->nr_encodings; i++) {
		const struct encoding *encoding = &event->encodings[i];

		if (encoding->pmu->is_core && encoding->pmu != source->core)
			continue;
		count.status = CORETALLY_COUNTED;
		count.value += made_up_count(&encoding->attr.perf);
	}
	return count;
}

static void print_metrics(const struct metric_set *set, const struct source *source)
{
	static const char *const statuses[] = { "counted", "estimated", "not-counted",
						"unsupported" };
	const char *pmu = source->core->name;
	const struct metric_input input = { pmu, RUNTIME_NS, INTERVAL_NS, count_of, source };

	for (size_t i = 0; i < metric_set_count_vendor(set); i++) {
		double value = 0;
		enum coretally_status status = metric_set_evaluate(set, i, &input, &value);

		if (metric_set_serves(set, i, pmu))
			printf("%s\t%s\t%s\t%.17g\n", metric_set_get(set, i)->name,
			       metric_set_spans_core_types(set, i) ? "all" : pmu, statuses[status],
			       value);
	}
}

static void warn(enum coretally_log_level level, const char *message,
		 void *ctx __attribute__((unused)))
{
	if (level == CORETALLY_LOG_WARN)
		fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv)
{
	static const struct logger logger = { warn, NULL };
	struct coretally_error err = { .message = "usage: evaluate ROOT TABLES" };
	struct resolver *resolver = NULL;
	struct machine *machine = NULL;
	struct metric_set *set = NULL;
	struct event_list events = {};
	int ret = argc == 3 ? machine_open(&machine, argv[1], NULL, &err) : -EINVAL;

	ret = ret ?: resolver_open(&resolver, machine, argv[2], &logger, &err);
	if (!ret)
		resolver_allow_machine_metrics(resolver);
	ret = ret ?: metric_set_resolve(&set, resolver, "all", &events, &err);
	for (size_t i = 0; !ret && i < machine->nr_core_pmus; i++)
		print_metrics(set, &(struct source){ &events, &machine->pmus[i] });
	if (ret)
		fprintf(stderr, "%s\n", err.message);
	metric_set_free(set);
	event_list_clear(&events);
	resolver_free(resolver);
	machine_free(machine);
	return ret != 0;
}
