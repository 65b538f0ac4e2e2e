// SPDX-License-Identifier: MIT
#include "base/cpuset.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

int cpuset_next(const struct cpuset *set, int cpu)
{
	for (cpu++; cpu < MAX_CPUS; cpu = (cpu | 63) + 1) {
		uint64_t rest = set->words[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

int cpuset_last(const struct cpuset *set)
{
	int last = -1;

	cpuset_for_each(cpu, set)
		last = cpu;
	return last;
}

int cpuset_count(const struct cpuset *set)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		count += __builtin_popcountll(set->words[i]);
	return count;
}

int cpuset_count_shared(const struct cpuset *a, const struct cpuset *b)
{
	struct cpuset shared = *a;

	cpuset_intersect(&shared, b);
	return cpuset_count(&shared);
}

void cpuset_unite(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] |= other->words[i];
}

void cpuset_intersect(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] &= other->words[i];
}

void cpuset_subtract(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] &= ~other->words[i];
}

/* Returns the CPU at the cursor, or -1. */
static int scan_cpu(const char **cursor)
{
	const char *at = text_skip_space(*cursor);
	unsigned long cpu;
	char *end;

	if (!isdigit((unsigned char)*at))
		return -1;
	cpu = strtoul(at, &end, 10);
	*cursor = text_skip_space(end);
	return cpu < MAX_CPUS ? (int)cpu : -1;
}

int cpuset_parse(const char *text, struct cpuset *set, struct coretally_error *err)
{
	struct cpuset parsed = { 0 };

	for (const char *at = text_skip_space(text); *at;) {
		int first = scan_cpu(&at), last = first;

		if (*at == '-') {
			at++;
			last = scan_cpu(&at);
		}
		if (first < 0 || last < first || (*at && *at != ','))
			return error_hint(err, error_input(err, "bad CPU list '%.200s'", text),
					  "write CPUs below %d and rising ranges, such as 0-3,8",
					  MAX_CPUS);
		while (first <= last)
			cpuset_add(&parsed, first++);
		if (*at)
			at = text_skip_space(at + 1);
	}
	*set = parsed;
	return 0;
}

char *cpuset_format(const struct cpuset *set)
{
	const char *separator = "";
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	cpuset_for_each(cpu, set) {
		if (!cpuset_has(set, cpu - 1))
			fprintf(out, "%s%d", separator, cpu);
		else if (!cpuset_has(set, cpu + 1))
			fprintf(out, "-%d", cpu);
		separator = ",";
	}
	if (fclose(out)) {
		free(text);
		return NULL;
	}
	return text;
}

int cpuset_read(struct cpuset *set, const char *folder, const char *name)
{
	autofree char *text = NULL;
	int ret = file_read(&text, "%s/%s", folder, name);

	return ret ? ret : cpuset_parse(text, set, NULL);
}
