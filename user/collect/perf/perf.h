/* SPDX-License-Identifier: MIT */
/* Counting with perf events alone: on tasks, on cgroups, or on whole CPUs. It needs no BPF. */
#pragma once

#include "collect/backend.h"

extern const struct backend_ops perf_backend_ops;
