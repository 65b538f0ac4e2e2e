// SPDX-License-Identifier: MIT
#include <coretally.h>

#define QUOTE(number) #number
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *coretally_version(void)
{
	return DOTTED(CORETALLY_VERSION_MAJOR, CORETALLY_VERSION_MINOR, CORETALLY_VERSION_PATCH);
}
