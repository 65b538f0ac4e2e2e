/* SPDX-License-Identifier: MIT */
/* The steps of machine_open() and machine_refresh(). */
#pragma once

#include "machine/machine.h"

int pmus_discover(struct machine *machine, struct coretally_error *err);

/* Sets what tells @cpu from unlike cores. */
void core_type_read_traits(const struct machine *machine, int cpu, struct core_type *core);
int core_types_add(struct machine *machine, const struct core_type *like,
		   struct coretally_error *err);

/* Needs the PMUs, and puts the core ones in order of speed. */
int core_types_detect(struct machine *machine, struct coretally_error *err);
int core_types_override(struct machine *machine, const char *spec, struct coretally_error *err);

/* Gives a CPU that was not seen before the detected type that is most like it. */
void core_types_adopt(struct machine *machine, int cpu);

/* Sets each type's pmu from its CPUs. */
void core_types_link(struct machine *machine);
