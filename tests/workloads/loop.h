/* SPDX-License-Identifier: MIT */
/* A loop whose length the compiler cannot change. */
#pragma once

#include <stdint.h>

/* Executes @count instructions, rounded down to an even number. */
static inline void run_instructions(uint64_t count)
{
	uint64_t turns = count / 2;

	if (!turns)
		return;
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
#error "no loop for this architecture"
#endif
}
