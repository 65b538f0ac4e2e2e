// SPDX-License-Identifier: MIT
#include <string.h>

#include "events/syntax.h"

size_t modifiers_span(const char *text)
{
	return strspn(text, "uUkKhIGHpPSDWeb");
}

/* The first level that is named shuts out the others, until they are named too. */
static void apply_levels(const char *letters, struct perf_event_attr *attr)
{
	if (!strpbrk(letters, "uUkKh"))
		return;
	if (!attr->exclude_user && !attr->exclude_kernel && !attr->exclude_hv)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	attr->exclude_user &= !strpbrk(letters, "uU");
	attr->exclude_kernel &= !strpbrk(letters, "kK");
	attr->exclude_hv &= !strchr(letters, 'h');
}

static void apply_sides(const char *letters, struct perf_event_attr *attr)
{
	if (!strpbrk(letters, "GH"))
		return;
	if (!attr->exclude_guest && !attr->exclude_host)
		attr->exclude_guest = attr->exclude_host = 1;
	attr->exclude_guest &= !strchr(letters, 'G');
	attr->exclude_host &= !strchr(letters, 'H');
}

/* P and S concern sampling and b concerns perf's own BPF counters: they change no count. */
void modifiers_apply(const char *letters, struct perf_event_attr *attr)
{
	if (!letters)
		return;
	apply_levels(letters, attr);
	apply_sides(letters, attr);
	attr->exclude_idle |= !!strchr(letters, 'I');
	attr->pinned |= !!strchr(letters, 'D');
	attr->exclusive |= !!strchr(letters, 'e');
	for (; *letters; letters++)
		if (*letters == 'p' && attr->precise_ip < 3)
			attr->precise_ip++;
}
