/* SPDX-License-Identifier: MIT */
/* The time stamp counter of x86. */
#pragma once

/* In hertz, on the machine that this runs on; 0 if it has none. It may sleep for 10 ms. */
double tsc_frequency(void);
