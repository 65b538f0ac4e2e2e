// SPDX-License-Identifier: MIT
/* Chooses the metrics of a set: those that were named, and the built-in ones its events allow. */
#include "events/metric.h"

#include <string.h>

#include "base/cleanup.h"
#include "events/metric_set.h"
#include "events/source.h"

/* What a built-in metric needs to know of an event. */
struct operand {
	enum event_role role;
	unsigned int excluded; /* only events that leave out the same things may be divided */
};

static unsigned int excluded_by(const struct perf_event_attr *attr)
{
	return (unsigned int)(attr->exclude_user | attr->exclude_kernel << 1 |
			      attr->exclude_host << 2 | attr->exclude_idle << 3);
}

static void put_machine_metrics_first(struct metric_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		struct metric metric = set->metrics[i], *place = &set->metrics[set->nr_machine];

		if (!metric.of_machine)
			continue;
		memmove(place + 1, place, (i - set->nr_machine++) * sizeof(metric));
		*place = metric;
	}
}

static int add_quotient(struct metric_set *set, const struct builtin_metric *builtin,
			size_t dividend, size_t divisor)
{
	struct formula *formula;
	int ret = formula_parse("1 / 1", &formula, NULL);

	if (ret)
		return ret;
	formula->operands[0]->kind = FORMULA_EVENT;
	formula->operands[0]->event = dividend;
	formula->operands[1]->kind = builtin->divisor ? FORMULA_EVENT : FORMULA_RUNTIME_NS;
	formula->operands[1]->event = divisor;
	return metric_set_add(set, builtin->name, builtin->unit,
			      (struct variant){ .formula = formula, .scale = builtin->scale });
}

static int add_builtin(struct metric_set *set, const struct builtin_metric *builtin,
		       const struct operand *operands, size_t count)
{
	int ret = 0;

	if (!builtin->dividend || metric_set_find(set, builtin->name) ||
	    (builtin->unless && metric_set_find(set, builtin->unless)))
		return 0;
	for (size_t i = 0; !ret && i < count; i++) {
		if (operands[i].role != builtin->dividend)
			continue;
		/* Run time has no user part, so only all of the cycles make a frequency. */
		if (!builtin->divisor && !operands[i].excluded)
			ret = add_quotient(set, builtin, i, 0);
		for (size_t j = 0; !ret && builtin->divisor && j < count; j++)
			if (operands[j].role == builtin->divisor &&
			    operands[j].excluded == operands[i].excluded)
				ret = add_quotient(set, builtin, i, j);
	}
	return ret;
}

/* Completes @fresh and hands it out, or frees it. */
static int finish(struct metric_set **set, struct metric_set *fresh, const struct operand *operands,
		  size_t count)
{
	int ret = fresh && operands ? 0 : -ENOMEM;

	for (size_t i = 0; !ret && builtin_metric_at(i); i++)
		ret = add_builtin(fresh, builtin_metric_at(i), operands, count);
	if (ret)
		metric_set_free(fresh);
	else
		*set = fresh;
	return ret;
}

int metric_set_resolve(struct metric_set **set, struct resolver *resolver, const char *names,
		       struct event_list *events, struct coretally_error *err)
{
	struct metric_set *fresh = calloc(1, sizeof(*fresh));
	autofree struct operand *operands = NULL;
	size_t before = events->count;
	int ret = fresh && names ? vendor_add_metrics(fresh, resolver, names, events, err) : 0;

	if (ret) {
		metric_set_free(fresh);
		event_list_truncate(events, before);
		return ret;
	}
	for (size_t i = before; i < events->count; i++)
		events->events[i].is_operand = true;
	if (fresh) {
		fresh->nr_named = fresh->count;
		put_machine_metrics_first(fresh);
	}
	operands = calloc(events->count + 1, sizeof(*operands));
	for (size_t i = 0; operands && i < events->count; i++) {
		const struct event *event = &events->events[i];

		if (event->scope == EVENT_OF_TASKS)
			operands[i] =
				(struct operand){ event->role,
						  excluded_by(&event->encodings[0].attr.perf) };
	}
	return finish(set, fresh, operands, events->count) ? error_no_memory(err) : 0;
}

static struct operand operand_from_name(const char *name)
{
	__attribute__((cleanup(spec_list_clear))) struct spec_list specs = {};
	struct perf_event_attr attr = {};
	const struct spec *spec;

	if (syntax_parse(name, &specs, NULL) || specs.count != 1 || specs.items->terms.count > 1)
		return (struct operand){};
	spec = specs.items;
	modifiers_apply(spec->modifiers, &attr);
	name = spec->terms.count ? spec->terms.items->key : spec->head;
	return (struct operand){ event_role_of(name), excluded_by(&attr) };
}

int metric_set_from_names(struct metric_set **set, const char *const *event_names, size_t count)
{
	autofree struct operand *operands = calloc(count + 1, sizeof(*operands));

	for (size_t i = 0; operands && i < count; i++)
		operands[i] = operand_from_name(event_names[i]);
	return finish(set, calloc(1, sizeof(**set)), operands, count);
}
