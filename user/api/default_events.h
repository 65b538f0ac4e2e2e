/* SPDX-License-Identifier: MIT */
/* What is counted where no event is named and the machine has a PMU. */
#pragma once

/* A weak group: its events open singly where they do not fit together. */
#define DEFAULT_HARDWARE_EVENTS "{cycles,instructions,cache-misses,branch-misses}:W"

/* top's, where the package's energy can be read. */
#define DEFAULT_EVENTS_AND_ENERGY DEFAULT_HARDWARE_EVENTS ",power/energy-pkg/"
