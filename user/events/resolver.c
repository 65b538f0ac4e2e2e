// SPDX-License-Identifier: MIT
#include "events/resolver.h"

#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/source.h"
#include "events/tracepoint.h"
#include "events/vendor/vendor.h"

int resolver_open(struct resolver **resolver, const struct machine *machine, const char *tables,
		  const struct logger *logger, struct coretally_error *err)
{
	autofree struct resolver *fresh = calloc(1, sizeof(*fresh));

	if (!fresh)
		return error_no_memory(err);
	fresh->machine = machine;
	fresh->logger = logger;
	fresh->fields.value_size = sizeof(struct field);
	fresh->tables = tables ? strdup(tables) : NULL;
	if (tables && !fresh->tables)
		return error_no_memory(err);
	*resolver = take_ptr(fresh);
	return 0;
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	vendor_free(resolver->vendor);
	table_clear(&resolver->fields);
	free(resolver->tables);
	free(resolver);
}

void resolver_allow_machine_metrics(struct resolver *resolver)
{
	resolver->allows_machine_metrics = true;
}

/* The kernel takes these two from a group's leader alone: the first member on each PMU. */
static void leave_pinning_to_leader(struct event_list *list, struct encoding *encoding)
{
	const struct event *member = &list->events[list->count - 1];

	for (const struct event *e = list->events; member->group >= 0 && e < member; e++) {
		for (size_t i = 0; e->group == member->group && i < e->nr_encodings; i++) {
			const struct pmu *pmu = e->encodings[i].pmu;

			if (pmu == encoding->pmu || (!pmu->is_core && !pmu->has_cpumask))
				encoding->attr.perf.pinned = encoding->attr.perf.exclusive = 0;
		}
	}
}

static int take_percore(struct request *request)
{
	const struct term *term = term_find(request->terms, "percore");
	uint64_t value = term != NULL;

	if (term && term->value && (number_parse(term->value, &value) || value > 1)) {
		request->offset = term->offset;
		return error_input(request->err, "percore is 0 or 1, not '%s'", term->value);
	}
	request->event->percore = value;
	return 0;
}

static int add_event(struct request *request, const struct spec *spec, int first_group,
		     struct event_list *list)
{
	const struct term *name = term_find(&spec->terms, "name");
	struct event *event;
	int ret;

	if (list->count >= SYNTAX_MAX_EVENTS)
		return error_input(request->err, "the list has more events than the limit of %d",
				   SYNTAX_MAX_EVENTS);
	event = array_push(list->events, list->count);
	if (!event)
		return error_no_memory(request->err);
	event->scale = 1;
	event->typed_at = list->count - 1;
	event->group = spec->group < 0 ? -1 : first_group + spec->group;
	event->weak_group = spec->group_modifiers && strchr(spec->group_modifiers, 'W');
	if (event->group >= list->nr_groups)
		list->nr_groups = event->group + 1;
	request->event = event;
	ret = take_percore(request) ?: lookup_spec(request, spec);
	if (ret)
		return ret;
	if (event->nr_encodings && event->encodings[0].pmu->has_cpumask)
		event->scope = EVENT_OF_DEVICE;
	for (size_t i = 0; i < event->nr_encodings; i++)
		leave_pinning_to_leader(list, &event->encodings[i]);
	event->name = strdup(name && name->value ? name->value : spec->text);
	event->unit = event->unit ?: strdup("");
	return event->name && event->unit ? 0 : error_no_memory(request->err);
}

struct expansion {
	struct request *request;
	const struct spec *spec;
	int first_group;
	struct event_list *list;
};

static int add_match(const char *tracepoint, void *ctx)
{
	const struct expansion *expansion = ctx;
	struct spec spec = *expansion->spec;
	autofree char *head = strdup(tracepoint);
	autofree char *text = text_format("%s%s", tracepoint, spec.text + strlen(spec.head));

	if (!head || !text)
		return error_no_memory(expansion->request->err);
	spec.head = head;
	spec.text = text;
	return add_event(expansion->request, &spec, expansion->first_group, expansion->list);
}

/* A pattern of tracepoints stands for one event each. */
static int add_events(struct request *request, const struct spec *spec, int first_group,
		      struct event_list *list)
{
	struct expansion expansion = { request, spec, first_group, list };
	size_t before = list->count;

	if (strchr(spec->head, ':') && strpbrk(spec->head, "*?[")) {
		int ret = tracepoint_match(request->resolver->machine, spec->head, add_match,
					   &expansion);

		if (ret || list->count > before)
			return ret;
	}
	return add_event(request, spec, first_group, list);
}

int resolver_parse(struct resolver *resolver, const char *text, struct event_list *list,
		   struct coretally_error *err)
{
	__attribute__((cleanup(spec_list_clear))) struct spec_list specs = {};
	int first_group = list->nr_groups, ret = syntax_parse(text, &specs, err);
	size_t before = list->count;

	for (size_t i = 0; !ret && i < specs.count; i++) {
		const struct spec *spec = &specs.items[i];
		struct request request = {
			.resolver = resolver,
			.terms = &spec->terms,
			.offset = spec->offset,
			.err = err,
		};

		ret = add_events(&request, spec, first_group, list);
		if (ret && err && err->bad_input)
			syntax_point_at(err, ret, text, request.offset);
	}
	if (ret)
		event_list_truncate(list, before);
	return ret;
}
