// SPDX-License-Identifier: MIT
#include "machine/tsc.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define LEAF_TSC 0x15
#define LEAF_HYPERVISOR 0x40000000
#define LEAF_HYPERVISOR_TIMING 0x40000010
#define HAS_HYPERVISOR (1U << 31)

/* A guest's counter may be scaled, so its hypervisor knows best. Only these two use the leaf so. */
static double from_hypervisor(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	if (!(ecx & HAS_HYPERVISOR))
		return 0;
	__cpuid(LEAF_HYPERVISOR, eax, ebx, ecx, edx);
	if (eax < LEAF_HYPERVISOR_TIMING ||
	    (memcmp(&ebx, "KVMK", 4) != 0 && memcmp(&ebx, "VMwa", 4) != 0))
		return 0;
	__cpuid(LEAF_HYPERVISOR_TIMING, eax, ebx, ecx, edx);
	return eax * 1e3;
}

static double from_crystal(void)
{
	unsigned int divisor, factor, hertz, unused;

	if (!__get_cpuid(LEAF_TSC, &divisor, &factor, &hertz, &unused) || !divisor)
		return 0;
	return (double)hertz * factor / divisor;
}

/* Of a few tries, the one that was interrupted least. */
static uint64_t read_with_time(uint64_t *ns)
{
	uint64_t shortest = UINT64_MAX, ticks = 0;

	for (int i = 0; i < 5; i++) {
		uint64_t before = __builtin_ia32_rdtsc(), now = clock_ns(CLOCK_MONOTONIC_RAW);
		uint64_t taken = __builtin_ia32_rdtsc() - before;

		if (taken < shortest) {
			shortest = taken;
			ticks = before + taken / 2;
			*ns = now;
		}
	}
	return ticks;
}

/* AMD has no such leaf, and Intel's leaf 0x16 gives only a rounded base frequency. */
static double from_clock(void)
{
	uint64_t start_ns = 0, end_ns = 0, start = read_with_time(&start_ns), ticks;

	usleep(10000);
	ticks = read_with_time(&end_ns) - start;
	return (double)ticks * 1e9 / (double)(end_ns - start_ns);
}

double tsc_frequency(void)
{
	double hertz = from_hypervisor();

	if (hertz == 0)
		hertz = from_crystal();
	return hertz == 0 ? from_clock() : hertz;
}

#else

double tsc_frequency(void)
{
	return 0;
}

#endif
