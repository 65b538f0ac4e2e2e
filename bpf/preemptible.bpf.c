// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The same programs, for kernels that may preempt a tracepoint. Older ones lack the calls that
 * prevent it, and libbpf 1.1 needs CAP_SYS_ADMIN to conclude that a weak call is missing.
 */
#define HOOKS_MAY_BE_PREEMPTED
#include "bpf/coretally.bpf.c" /* NOLINT(bugprone-suspicious-include) */
