// SPDX-License-Identifier: MIT
#include "api/opts.h"

#include <string.h>

#include "base/error.h"

#define MAX_OPTS_SIZE 4096

int opts_copy(void *ours, size_t our_size, const void *theirs, struct coretally_error *err)
{
	size_t size;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	memcpy(&size, theirs, sizeof(size));
	if (size < sizeof(size) || size > MAX_OPTS_SIZE)
		return error_hint(err, error_input(err, "the options give their size as %zu", size),
				  "set .sz = sizeof(opts)");
	for (size_t i = our_size; i < size; i++)
		if (((const char *)theirs)[i])
			return error_hint(
				err, error_set(err, E2BIG, "an option is newer than this library"),
				"upgrade libcoretally, or leave that option zero");
	memcpy(ours, theirs, size < our_size ? size : our_size);
	return 0;
}
