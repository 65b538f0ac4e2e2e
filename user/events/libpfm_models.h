/* SPDX-License-Identifier: MIT */
/* Starting libpfm4, and which of its models describe a machine. */
#pragma once

#include "events/identity.h"

/* Keeps out libpfm4's own copy of <linux/perf_event.h>. */
#define __PERFMON_PERF_EVENT_H__ // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <perfmon/pfmlib_perf_event.h>

/* The library that is installed may be newer than its header was. */
#define MAX_MODEL (PFM_PMU_MAX + 1024)

/* Initialises libpfm4, once in the process. Returns whether it can be used. */
bool libpfm_start(void);

/* Returns false if there is no model at @index. */
bool libpfm_get_model(int index, pfm_pmu_info_t *model);

/* Whether a core model describes every CPU that @pmu counts on. */
bool libpfm_model_fits(const pfm_pmu_info_t *model, const struct machine *machine,
		       const struct cpu_models *cpus, const struct pmu *pmu);
