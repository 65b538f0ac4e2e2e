/* SPDX-License-Identifier: MIT */
/* The watched CPUs: their counters, their buffers, and the cuts that swap the buffers. */
#pragma once

#include "collect/ledger/counters.h"
#include "collect/ledger/programs.h"
#include "machine/suspend.h"

struct watched_cpu {
	struct cpu_counters counters;
	int core_type;	    /* -1 until it has been seen online */
	uint32_t hotplugs;  /* the programs' count when the counters were opened */
	bool counters_dead; /* or never opened */
	bool warned;
	bool has_buffer; /* it is writing one, unless a hotplug has closed it */
	bool is_spoiled; /* that buffer began before a suspend was noticed */
	uint32_t base;
	uint64_t blind_ns; /* as much as has been reported */

	/* The buffer that the last cut retired; nr_retired is 0 if there is none. */
	uint32_t retired_base, nr_retired;
	struct buffer_summary retired;
	bool retired_is_spoiled;
};

struct watched_cpus {
	const struct backend_config *config;
	const struct programs *programs;
	struct watched_cpu *cpus; /* by number */
	uint8_t buffer;		  /* the half of the ledger that is being written */
	bool counting;
	struct suspend_watch suspend;
	uint64_t cut_ns; /* the last one's time, by the clock that stops in a suspend */
};

/* Opens the counters of the watched CPUs that are online, disabled. */
int cpus_open(struct watched_cpus *cpus, const struct backend_config *config,
	      const struct programs *programs, struct coretally_error *err);
void cpus_close(struct watched_cpus *cpus);

/*
 * Retires every buffer. If @go_on, counting goes on or starts, in the other half of the ledger and
 * also on CPUs that have come online. Reports blind time to the sink.
 */
int cpus_cut(struct watched_cpus *cpus, bool go_on, struct coretally_error *err);
