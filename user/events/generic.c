// SPDX-License-Identifier: MIT
/* The names that the kernel defines for every machine, and the tool's own clocks. */
#include <string.h>

#include "base/array.h"
#include "events/names.h"
#include "events/source.h"

#define HARDWARE(id) .generic = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(id) .generic = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id }
#define MAX_WORDS 5

static const struct {
	const char *names[2];
	struct generic generic;
	const char *description;
} symbols[] = {
	{ { "cycles", "cpu-cycles" }, HARDWARE(CPU_CYCLES), "Core clock cycles" },
	{ { "instructions" }, HARDWARE(INSTRUCTIONS), "Instructions retired" },
	{ { "cache-references" },
	  HARDWARE(CACHE_REFERENCES),
	  "Accesses to a cache, often the last" },
	{ { "cache-misses" }, HARDWARE(CACHE_MISSES), "Misses in that cache" },
	{ { "branches", "branch-instructions" },
	  HARDWARE(BRANCH_INSTRUCTIONS),
	  "Branches retired" },
	{ { "branch-misses" }, HARDWARE(BRANCH_MISSES), "Branches mispredicted" },
	{ { "bus-cycles" }, HARDWARE(BUS_CYCLES), "Bus clock cycles" },
	{ { "stalled-cycles-frontend", "idle-cycles-frontend" },
	  HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles with nothing to issue" },
	{ { "stalled-cycles-backend", "idle-cycles-backend" },
	  HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles with no room to issue" },
	{ { "ref-cycles" }, HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed frequency" },
	{ { "cpu-clock" }, SOFTWARE(CPU_CLOCK), "Time by the CPU's clock" },
	{ { "task-clock" }, SOFTWARE(TASK_CLOCK), "Time on a CPU" },
	{ { "page-faults", "faults" }, SOFTWARE(PAGE_FAULTS), "Page faults" },
	{ { "context-switches", "cs" }, SOFTWARE(CONTEXT_SWITCHES), "Context switches" },
	{ { "cpu-migrations", "migrations" }, SOFTWARE(CPU_MIGRATIONS), "Task migrations" },
	{ { "minor-faults" }, SOFTWARE(PAGE_FAULTS_MIN), "Page faults that needed no I/O" },
	{ { "major-faults" }, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that needed I/O" },
	{ { "alignment-faults" }, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses fixed up" },
	{ { "emulation-faults" }, SOFTWARE(EMULATION_FAULTS), "Instructions emulated" },
	{ { "dummy" }, SOFTWARE(DUMMY), "Counts nothing" },
	{ { "bpf-output" }, SOFTWARE(BPF_OUTPUT), "A channel for BPF programs; counts nothing" },
	{ { "cgroup-switches" },
	  SOFTWARE(CGROUP_SWITCHES),
	  "Switches to a task of another cgroup" },
};

static const struct name tools[] = {
	{ .name = "duration_time", .description = "Time by the wall clock" },
	{ .name = "user_time", .description = "CPU time in user mode" },
	{ .name = "system_time", .description = "CPU time in the kernel" },
};

/* Spellings, in the order of the kernel's numbers. The first of each is the one listed. */
static const char *const caches[][MAX_WORDS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static const char *const operations[][MAX_WORDS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const results[][MAX_WORDS] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

static bool cache_allows(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* Steps over one of @words and the dash after it. Returns its row, or -1. */
static int take_word(const char **text, const char *const words[][MAX_WORDS], int rows)
{
	for (int row = 0; row < rows; row++) {
		for (const char *const *word = words[row]; *word; word++) {
			size_t length = strlen(*word);
			const char *end;

			if (strncasecmp(*text, *word, length) != 0)
				continue;
			end = *text + length;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + !!*end;
				return row;
			}
		}
	}
	return -1;
}

static bool cache_find(const char *name, struct generic *generic)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int operation = take_word(&name, operations, ARRAY_SIZE(operations));
	int result = take_word(&name, results, ARRAY_SIZE(results));

	if (operation < 0)
		operation = take_word(&name, operations, ARRAY_SIZE(operations));
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	if (cache < 0 || *name || !cache_allows(cache, operation))
		return false;
	generic->type = PERF_TYPE_HW_CACHE;
	generic->config = (uint64_t)(cache | operation << 8 | (result > 0) << 16);
	return true;
}

bool generic_find(const char *name, struct generic *generic)
{
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		for (size_t j = 0; j < 2 && symbols[i].names[j]; j++) {
			if (!strcasecmp(name, symbols[i].names[j])) {
				*generic = symbols[i].generic;
				return true;
			}
		}
	}
	return cache_find(name, generic);
}

bool tool_event_exists(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++)
		if (!strcasecmp(name, tools[i].name))
			return true;
	return false;
}

static bool is_clock(struct generic generic)
{
	return generic.type == PERF_TYPE_SOFTWARE && generic.config <= PERF_COUNT_SW_TASK_CLOCK;
}

bool event_is_generic(const struct event *event, const char *name)
{
	struct generic own, wanted;

	if (event->scope != EVENT_OF_TASKS)
		return false;
	if (event->role != ROLE_NONE)
		return event->role == event_role_of(name);
	own.type = event->encodings[0].attr.perf.type;
	own.config = (uint32_t)event->encodings[0].attr.perf.config; /* less the PMU's type */
	if (own.type == PERF_TYPE_TRACEPOINT || !generic_find(name, &wanted))
		return false;
	return is_clock(wanted) ? is_clock(own) :
				  own.type == wanted.type && own.config == wanted.config;
}

static int encode_on(struct request *request, struct generic generic, const struct pmu *pmu)
{
	struct encoding *encoding = encoding_add(request->event, pmu, "generic", NULL);

	if (!encoding)
		return error_no_memory(request->err);
	encoding->attr.perf.type = generic.type;
	encoding->attr.perf.config = generic.config;
	if (pmu->is_core && request->resolver->machine->nr_core_pmus > 1)
		encoding->attr.perf.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	if (is_clock(generic)) {
		request->event->scale = 1e-6;
		request->event->unit = strdup("msec");
		if (!request->event->unit)
			return error_no_memory(request->err);
	}
	return 0;
}

int generic_encode(struct request *request, struct generic generic, const struct pmu *only)
{
	const struct machine *machine = request->resolver->machine;
	bool is_software = generic.type == PERF_TYPE_SOFTWARE;
	int ret = 0;

	if (only && (is_software ? only->type != PERF_TYPE_SOFTWARE : !only->is_core))
		return NOT_FOUND;
	if (only || is_software)
		return encode_on(request, generic, only ?: software_pmu(machine));
	for (size_t i = 0; !ret && i < core_pmu_count(machine); i++)
		ret = encode_on(request, generic, core_pmu_at(machine, i));
	return ret;
}

static int visit_generic(const struct name_walk *walk, const char *text, struct generic generic,
			 const char *description)
{
	const struct machine *machine = walk->resolver->machine;
	struct name name = { .name = text, .source = "generic", .description = description };
	int ret = 0;

	if (generic.type == PERF_TYPE_SOFTWARE) {
		name.pmu = software_pmu(machine);
		name.spelling = text;
		name.unit = is_clock(generic) ? "msec" : NULL;
		return walk->visit(&name, walk->ctx);
	}
	if (!machine->nr_core_pmus && walk->with_uncountable)
		return walk->visit(&name, walk->ctx);
	for (size_t i = 0; !ret && i < machine->nr_core_pmus; i++) {
		name.pmu = &machine->pmus[i];
		ret = walk->visit(&name, walk->ctx);
	}
	return ret;
}

static int visit_cache(const struct name_walk *walk, int cache, int operation)
{
	const struct generic generic = { .type = PERF_TYPE_HW_CACHE };
	char name[64];
	int ret;

	if (!cache_allows(cache, operation))
		return 0;
	snprintf(name, sizeof(name), "%s-%s", caches[cache][0], operations[operation][1]);
	ret = visit_generic(walk, name, generic, "Cache accesses, if the kernel maps this name");
	if (ret)
		return ret;
	snprintf(name, sizeof(name), "%s-%s-misses", caches[cache][0], operations[operation][0]);
	return visit_generic(walk, name, generic, "Cache misses, if the kernel maps this name");
}

int generic_walk(const struct name_walk *walk)
{
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		for (size_t j = 0; !ret && j < 2 && symbols[i].names[j]; j++)
			ret = visit_generic(walk, symbols[i].names[j], symbols[i].generic,
					    symbols[i].description);
	for (int cache = 0; cache < (int)ARRAY_SIZE(caches); cache++)
		for (int operation = 0; !ret && operation < (int)ARRAY_SIZE(operations);
		     operation++)
			ret = visit_cache(walk, cache, operation);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(tools); i++) {
		struct name name = tools[i];

		name.source = "tool";
		name.unit = "ns";
		name.spelling = name.name;
		ret = walk->visit(&name, walk->ctx);
	}
	return ret;
}
