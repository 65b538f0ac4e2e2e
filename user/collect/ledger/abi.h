/* SPDX-License-Identifier: MIT */
/* The BPF programs' structures, as the loader includes them. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#include "bpf/shared.h"
