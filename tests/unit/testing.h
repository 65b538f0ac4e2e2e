/* SPDX-License-Identifier: MIT */
/* cmocka, seeded random numbers, and a scratch folder. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A test with an empty folder of its own. */
#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_create, scratch_remove)

/* The same sequence in every run. */
uint64_t random_u64(void);
uint64_t random_below(uint64_t limit);

int scratch_create(void **state);
int scratch_remove(void **state);
const char *scratch_folder(void);

/* Writes @text to a path under the scratch folder, making the folders on the way. */
printf_like(2) void scratch_write(const char *text, const char *path_format, ...);
