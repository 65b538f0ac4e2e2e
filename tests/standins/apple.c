// SPDX-License-Identifier: MIT
/* The PMUs of Apple's M1 and M2 under Linux 6.12, which take only events that exclude guests. */
#include <errno.h>

#include "standin.h"

static long open_event(const struct perf_event_attr *attr, const long *rest)
{
	if (!is_hardware(attr) || attr->exclude_guest)
		return really_open(attr, rest);
	errno = EOPNOTSUPP;
	return -1;
}
