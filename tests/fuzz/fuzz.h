/* SPDX-License-Identifier: MIT */
/* Every parser here takes a string, so each target defines fuzz_text(). */
#pragma once

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"

static void fuzz_text(char *text);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *text = strndup((const char *)data, size);

	fuzz_text(text);
	return 0;
}
