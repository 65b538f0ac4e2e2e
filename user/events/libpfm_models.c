// SPDX-License-Identifier: MIT
#include "events/libpfm.h"

#ifndef NO_LIBPFM4

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "events/libpfm_models.h"

#define ALL_MODELS "LIBPFM_ENCODE_INACTIVE"

/* libpfm4 looks only at the CPU that it runs on. These rows place its models on any other. */
static const struct {
	const char *model, *cpu, *pmu;
} placements[] = {
	{ "arm_ac53", "0x410fd030", NULL },
	{ "arm_ac55", "0x410fd050", NULL },
	{ "arm_ac57", "0x410fd070", NULL },
	{ "arm_ac57", "0x410fd080", NULL }, /* the A72 has its events, and in 4.13 no model */
	{ "arm_ac72", "0x410fd080", NULL },
	{ "arm_ac76", "0x410fd0b0", NULL },
	{ "arm_n1", "0x410fd0c0", NULL },
	{ "arm_v1", "0x410fd400", NULL },
	{ "arm_n2", "0x410fd490", NULL },
	{ "arm_v2", "0x410fd4f0", NULL },
	{ "adl_glc", "GenuineIntel-6-(97|9A|B7|BA|BF)", "cpu_core" },
	{ "adl_grt", "GenuineIntel-6-(97|9A|B7|BA|BF)", "cpu_atom" },
	{ "hsw", "GenuineIntel-6-(3C|45|46)", NULL },
	{ "bdw", "GenuineIntel-6-(3D|47)", NULL },
	{ "skl", "GenuineIntel-6-(4E|5E|8E|9E|A5|A6)", NULL },
	{ "skx", "GenuineIntel-6-55-[0-4]", NULL },
	{ "clx", "GenuineIntel-6-55-[5-9A-F]", NULL },
	{ "icl", "GenuineIntel-6-(7D|7E|8C|8D|A7)", NULL },
	{ "icx", "GenuineIntel-6-6[AC]", NULL },
	{ "spr", "GenuineIntel-6-8F", NULL },
	{ "amd64_fam17h_zen1", "AuthenticAMD-23-[12]?[0-9A-F]", NULL },
	{ "amd64_fam17h_zen2", "AuthenticAMD-23-[3-9A-F][0-9A-F]", NULL },
	{ "amd64_fam19h_zen3", "AuthenticAMD-25-[245]?[0-9A-F]", NULL },
	{ "amd64_fam19h_zen4", "AuthenticAMD-25-[167A][0-9A-F]", NULL },
};

/* The one piece of process-wide state, because libpfm4's own is process-wide. */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool allows_all_models, is_ready;

void libpfm_allow_all_models(void)
{
	allows_all_models = true;
}

static void initialise(void)
{
	bool lend = allows_all_models && !getenv(ALL_MODELS) && !setenv(ALL_MODELS, "1", 0);

	is_ready = pfm_initialize() == PFM_SUCCESS;
	if (lend)
		unsetenv(ALL_MODELS);
}

bool libpfm_start(void)
{
	return !pthread_once(&once, initialise) && is_ready;
}

bool libpfm_get_model(int index, pfm_pmu_info_t *model)
{
	*model = (pfm_pmu_info_t){ .size = sizeof(*model) };
	return pfm_get_pmu_info((pfm_pmu_t)index, model) == PFM_SUCCESS;
}

bool libpfm_model_fits(const pfm_pmu_info_t *model, const struct machine *machine,
		       const struct cpu_models *cpus, const struct pmu *pmu)
{
	bool is_sole = machine->nr_core_pmus == 1 && cpus->count == 1;

	if (model->type != PFM_PMU_TYPE_CORE)
		return false;
	if (model->is_present &&
	    ((is_sole && !*machine->root) || (cpus->count == 1 && getenv("LIBPFM_FORCE_PMU"))))
		return true;
	for (size_t i = 0; machine->nr_core_pmus && i < ARRAY_SIZE(placements); i++) {
		bool fits = !strcmp(placements[i].model, model->name) &&
			    (!placements[i].pmu || !strcmp(placements[i].pmu, pmu->name));

		for (size_t j = 0; fits && j < cpus->count; j++)
			fits = cpus->items[j].pmu != pmu ||
			       cpu_model_matches(&cpus->items[j], placements[i].cpu) > 0;
		if (fits)
			return true;
	}
	return false;
}

#endif
