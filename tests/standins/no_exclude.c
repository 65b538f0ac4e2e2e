// SPDX-License-Identifier: MIT
/* Makes every PMU like x86's msr and power, which cannot tell a host from its guests. */
#include <errno.h>

#include "standin.h"

static long open_event(const struct perf_event_attr *attr, const long *rest)
{
	if (!attr->exclude_guest && !attr->exclude_host)
		return really_open(attr, rest);
	errno = EINVAL;
	return -1;
}
