// SPDX-License-Identifier: MIT
#include "events/libpfm.h"

#include "events/names.h"

#ifdef NO_LIBPFM4

int libpfm_encode(struct request *request __attribute__((unused)),
		  const char *name __attribute__((unused)))
{
	return NOT_FOUND;
}

int libpfm_walk(const struct name_walk *walk __attribute__((unused)))
{
	return 0;
}

void libpfm_allow_all_models(void)
{
}

#else

#include <string.h>

#include "base/cleanup.h"
#include "events/libpfm_models.h"

static int encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t arg = { .attr = attr, .size = sizeof(arg) };

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	return pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
					 PFM_OS_PERF_EVENT_EXT, &arg);
}

/* The PMU for an encoding that is not a core's. Device numbers hold only for this machine. */
static const struct pmu *pmu_of_type(const struct machine *machine, uint32_t type)
{
	if (type == PERF_TYPE_SOFTWARE)
		return software_pmu(machine);
	for (size_t i = machine->nr_core_pmus; !*machine->root && i < machine->nr_pmus; i++)
		if (machine->pmus[i].type == type)
			return &machine->pmus[i];
	return NULL;
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_SOFTWARE;
}

static bool is_on_cores(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW ||
	       (is_generic(attr) && attr->type != PERF_TYPE_SOFTWARE);
}

static int add_encodings(struct request *request, const struct perf_event_attr *attr,
			 const struct pmu *pmu, const char *model)
{
	struct event *event = request->event;
	size_t first = event->nr_encodings;

	if (is_generic(attr)) {
		int ret =
			generic_encode(request, (struct generic){ attr->type, attr->config }, pmu);

		if (ret)
			return ret;
	} else if (!encoding_add(event, pmu, "libpfm4", NULL)) {
		return error_no_memory(request->err);
	}
	for (size_t i = first; i < event->nr_encodings; i++) {
		struct encoding *encoding = &event->encodings[i];
		struct perf_event_attr *ours = &encoding->attr.perf;

		encoding->source = "libpfm4";
		encoding->origin = strdup(model);
		ours->config = is_generic(attr) ? ours->config : attr->config;
		ours->config1 = attr->config1;
		ours->config2 = attr->config2;
		ours->exclude_user = attr->exclude_user;
		ours->exclude_kernel = attr->exclude_kernel;
		/* It shuts out levels that the model lacks, which some PMUs take as a filter. */
		ours->exclude_hv = attr->exclude_hv && (attr->exclude_user || attr->exclude_kernel);
		ours->exclude_host = attr->exclude_host;
		ours->exclusive = attr->exclusive;
		ours->pinned = attr->pinned;
		ours->precise_ip = attr->precise_ip;
	}
	return 0;
}

struct search {
	struct request *request;
	const char *name; /* less its model */
	struct cpu_models cpus;
	int complaint; /* libpfm4's, about an event that it does know */
};

static int try_model(struct search *search, const pfm_pmu_info_t *model, const struct pmu *core)
{
	const struct machine *machine = search->request->resolver->machine;
	autofree char *name = text_format("%s::%s", model->name, search->name);
	struct perf_event_attr attr;
	const struct pmu *pmu;
	int ret;

	if (!name)
		return error_no_memory(search->request->err);
	ret = encode(name, &attr);
	if (ret != PFM_SUCCESS) {
		search->complaint = ret == PFM_ERR_NOTFOUND ? search->complaint : ret;
		return NOT_FOUND;
	}
	pmu = core ?: pmu_of_type(machine, attr.type);
	if (!pmu && attr.type == PERF_TYPE_RAW && core_pmu_count(machine) == 1)
		pmu = core_pmu_at(machine, 0);
	return pmu || is_generic(&attr) ? add_encodings(search->request, &attr, pmu, model->name) :
					  NOT_FOUND;
}

/* Tries the models of the PMU @core, or if that is NULL those that are no core's. */
static int try_models(struct search *search, const char *wanted, const struct pmu *core)
{
	const struct machine *machine = search->request->resolver->machine;
	int ret = NOT_FOUND;

	for (int i = PFM_PMU_NONE; ret == NOT_FOUND && i < MAX_MODEL; i++) {
		pfm_pmu_info_t model;

		if (!libpfm_get_model(i, &model) || (wanted && strcasecmp(wanted, model.name) != 0))
			continue;
		if (core ? libpfm_model_fits(&model, machine, &search->cpus, core) :
			   model.is_present && model.type != PFM_PMU_TYPE_CORE)
			ret = try_model(search, &model, core);
	}
	return ret;
}

/* Another model's code would count something else here, and nothing would show it. */
static int refuse_foreign(const struct search *search, const char *wanted)
{
	const struct machine *machine = search->request->resolver->machine;
	pfm_pmu_info_t model;

	for (int i = PFM_PMU_NONE; i < MAX_MODEL; i++) {
		if (!libpfm_get_model(i, &model) || strcasecmp(wanted, model.name) != 0 ||
		    model.type != PFM_PMU_TYPE_CORE)
			continue;
		for (size_t j = 0; j < core_pmu_count(machine); j++)
			if (libpfm_model_fits(&model, machine, &search->cpus,
					      core_pmu_at(machine, j)))
				return NOT_FOUND;
		return error_hint(search->request->err,
				  error_input(search->request->err,
					      "libpfm4's %s (%s) is not a core PMU of this machine",
					      model.name, model.desc),
				  "'coretally list ::' shows libpfm4's names for this one");
	}
	return NOT_FOUND;
}

int libpfm_encode(struct request *request, const char *name)
{
	const struct machine *machine = request->resolver->machine;
	const char *colons = strstr(name, "::");
	autofree char *wanted = colons ? strndup(name, (size_t)(colons - name)) : NULL;
	struct search search = { .request = request, .name = colons ? colons + 2 : name };
	int ret = 0;

	if (!libpfm_start())
		return NOT_FOUND;
	if ((colons && !wanted) || cpu_models_read(machine, &search.cpus))
		ret = error_no_memory(request->err);
	for (size_t i = 0; ret >= 0 && i < core_pmu_count(machine); i++)
		ret = try_models(&search, wanted, core_pmu_at(machine, i));
	if (ret >= 0)
		ret = request->event->nr_encodings ? 0 : try_models(&search, wanted, NULL);
	if (ret == NOT_FOUND && search.complaint)
		ret = error_hint(request->err,
				 error_input(request->err, "libpfm4 cannot encode '%.200s': %s",
					     name, pfm_strerror(search.complaint)),
				 "'coretally list %.*s' shows its masks",
				 (int)strcspn(search.name, ":."), search.name);
	if (ret == NOT_FOUND && wanted)
		ret = refuse_foreign(&search, wanted);
	cpu_models_clear(&search.cpus);
	return ret;
}

/* Visits a name if it encodes as it stands: an event may need one of its masks. */
static int visit_name(const struct name_walk *walk, const struct pmu *core, const char *text,
		      const char *description)
{
	const struct machine *machine = walk->resolver->machine;
	struct name name = {
		.name = text, .source = "libpfm4", .description = description, .spelling = text
	};
	struct perf_event_attr attr;
	int ret = 0;

	if (!text)
		return error_no_memory(walk->err);
	if (encode(text, &attr) != PFM_SUCCESS || attr.type == PERF_TYPE_TRACEPOINT)
		return 0;
	if (core || !is_on_cores(&attr)) {
		name.pmu = core ?: pmu_of_type(machine, attr.type);
		return name.pmu ? walk->visit(&name, walk->ctx) : 0;
	}
	for (size_t i = 0; !ret && is_generic(&attr) && i < machine->nr_core_pmus; i++) {
		name.pmu = &machine->pmus[i];
		ret = walk->visit(&name, walk->ctx);
	}
	return ret;
}

static int walk_model(const struct name_walk *walk, const pfm_pmu_info_t *model,
		      const struct pmu *core)
{
	int ret = 0;

	for (int i = model->first_event; !ret && i >= 0; i = pfm_get_event_next(i)) {
		pfm_event_info_t event = { .size = sizeof(event) };
		autofree char *name = NULL;

		if (pfm_get_event_info(i, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
			continue;
		name = text_format("%s::%s", model->name, event.name);
		ret = visit_name(walk, core, name, event.desc);
		for (int j = 0; !ret && j < event.nattrs; j++) {
			pfm_event_attr_info_t mask = { .size = sizeof(mask) };
			autofree char *masked = NULL;

			if (pfm_get_event_attr_info(i, j, PFM_OS_PERF_EVENT, &mask) !=
				    PFM_SUCCESS ||
			    mask.type != PFM_ATTR_UMASK)
				continue;
			masked = text_format("%s:%s", name, mask.name);
			ret = visit_name(walk, core, masked, mask.desc);
		}
	}
	return ret;
}

int libpfm_walk(const struct name_walk *walk)
{
	__attribute__((cleanup(cpu_models_clear))) struct cpu_models cpus = {};
	const struct machine *machine = walk->resolver->machine;
	int ret = cpu_models_read(machine, &cpus) ? error_no_memory(walk->err) : 0;

	for (int i = PFM_PMU_NONE; !ret && libpfm_start() && i < MAX_MODEL; i++) {
		pfm_pmu_info_t model;

		if (!libpfm_get_model(i, &model))
			continue;
		if (model.is_present && model.type != PFM_PMU_TYPE_CORE)
			ret = walk_model(walk, &model, NULL);
		for (size_t j = 0; !ret && j < core_pmu_count(machine); j++)
			if (libpfm_model_fits(&model, machine, &cpus, core_pmu_at(machine, j)))
				ret = walk_model(walk, &model, core_pmu_at(machine, j));
	}
	return ret;
}

#endif
