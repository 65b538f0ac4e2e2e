// SPDX-License-Identifier: MIT
/* coretally-cycles.so: starts each line of perf script with a core type and a count of cycles. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "dlfilter/handovers.h"
#include "dlfilter/core_types.h"
#include "dlfilter/perf_abi.h"

/* perf numbers the events that it decodes from a hardware trace from here up. */
#define FIRST_DECODED_ID UINT64_C(1000000000)

struct recorded_event {
	const char *core_type; /* NULL if it counts on any */
	const void *series;    /* the same for an event's twins on the other core PMUs */
	bool is_decoded;
};

/* One CPU, or one thread. */
struct total_key {
	const void *series;
	int64_t cpu;
	int32_t pid, tid;
	uint64_t handover;
};

struct total {
	uint64_t cycles, printed;
};

struct plugin {
	struct recording recording;
	struct recorded_types types;
	struct handovers handovers;
	struct table events; /* by the address of perf's attr */
	struct table series; /* by an event's name less its PMU */
	struct table totals;
	bool has_handovers, told_of_unknown_type;
	/* Of the sample in hand, which perf shows us twice. */
	const char *core_type;
	struct total *total; /* NULL if there is nothing to count yet */
};

struct script_services perf_dlfilter_fns;

printf_like(1) static void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("coretally-cycles: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
}

static bool counts_cycles(const char *name, const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return strcasestr(name, "cycles") || strcasestr(name, "clk_unhalted");
}

static int describe_event(struct plugin *plugin, struct recorded_event *event,
			  const struct script_sample *sample, const struct perf_event_attr *attr)
{
	const char *name = sample->event ?: "";
	size_t prefix = core_pmu_prefix(name);

	/* perf record sets one of these flags on what it opens; decoders set none. */
	event->is_decoded =
		sample->trace_cycles || (sample->id >= FIRST_DECODED_ID && !attr->disabled &&
					 !attr->inherit && !attr->freq);
	if (!event->is_decoded && !counts_cycles(name, attr)) {
		autofree char *printable = text_printable(name);

		note("the lines of %s sum its periods, which may not be cycles", printable ?: "");
	}
	event->series = prefix ? table_intern(&plugin->series, name + prefix) : (const void *)event;
	if (!event->series)
		return -ENOMEM;
	return recorded_types_of_event(&plugin->types, name, attr, &event->core_type);
}

static struct recorded_event *find_event(struct plugin *plugin, const struct script_sample *sample,
					 const struct perf_event_attr *attr)
{
	uintptr_t key = (uintptr_t)attr;
	struct recorded_event *event;
	bool added;

	event = table_insert(&plugin->events, &key, sizeof(key), &added);
	if (event && added && describe_event(plugin, event, sample, attr))
		return NULL;
	return event;
}

static int identify_thread(struct plugin *plugin, const struct script_sample *sample,
			   struct total_key *key)
{
	/* This reads the whole file, which a recording with CPUs is spared. */
	if (!plugin->has_handovers && handovers_read(&plugin->handovers, &plugin->recording))
		return -ENOMEM;
	plugin->has_handovers = true;
	key->pid = sample->pid;
	key->tid = sample->tid;
	/* A sample with no time has the largest. */
	key->handover = handovers_find(&plugin->handovers, sample->tid, sample->time);
	return 0;
}

static int add_sample(struct plugin *plugin, const struct script_sample *sample,
		      const struct recorded_event *event)
{
	/* A decoded sample's period counts branches or instructions. */
	uint64_t cycles = event->is_decoded ? sample->trace_cycles : sample->period;
	struct total_key key = { .series = event->series, .cpu = sample->cpu };

	plugin->total = NULL;
	if (sample->cpu < 0 && sample->tid == -1)
		return 0;
	if (sample->cpu < 0 && identify_thread(plugin, sample, &key))
		return -ENOMEM;
	if (!cycles) {
		plugin->total = table_find(&plugin->totals, &key, sizeof(key));
		return 0;
	}
	plugin->total = table_insert(&plugin->totals, &key, sizeof(key), NULL);
	if (!plugin->total)
		return -ENOMEM;
	plugin->total->cycles += cycles;
	return 0;
}

int filter_event_early(void *data, const struct script_sample *sample, void *ctx)
{
	struct plugin *plugin = data;
	const struct recorded_event *event =
		find_event(plugin, sample, perf_dlfilter_fns.attr(ctx));

	if (!event || recorded_types_learn(&plugin->types, sample->cpu, event->core_type) ||
	    add_sample(plugin, sample, event)) {
		note("out of memory");
		return -ENOMEM;
	}
	plugin->core_type = recorded_types_of_sample(&plugin->types, sample->cpu, event->core_type);
	return 0;
}

int filter_event(void *data, const struct script_sample *sample, void *ctx)
{
	struct plugin *plugin = data;
	struct total *total = plugin->total;

	(void)ctx;
	if (!plugin->core_type && !plugin->told_of_unknown_type) {
		note("'?' marks samples whose core type the recording does not tell\nhint: %s",
		     sample->cpu < 0 ?
			     "record with --sample-cpu, or name each PMU, as in -e cpu_atom/cycles/" :
			     "name the types yourself, as in --dlarg big=0-7 --dlarg little=8-15");
		plugin->told_of_unknown_type = true;
	}
	printf("%-*s ", plugin->types.width, plugin->core_type ?: "?");
	if (!total) {
		printf("%14s %11s ", "-", "-");
		return 0;
	}
	printf("%14" PRIu64 " %11" PRIu64 " ", total->cycles, total->cycles - total->printed);
	total->printed = total->cycles;
	return 0;
}

static int find_core_types(struct plugin *plugin, void *ctx, struct coretally_error *err)
{
	int count = 0, ret = 0;
	char **arguments = perf_dlfilter_fns.arguments(ctx, &count);

	if (recorded_types_init(&plugin->types, &plugin->recording))
		return error_no_memory(err);
	for (int i = 0; i < count && !ret; i++)
		ret = recorded_types_override(&plugin->types, arguments[i], err);
	return ret;
}

/* perf calls stop() even if this fails. */
int start(void **data, void *ctx)
{
	struct plugin *plugin = calloc(1, sizeof(*plugin));
	struct coretally_error err;
	int ret;

	*data = plugin;
	if (!plugin)
		return -ENOMEM;
	plugin->events.value_size = sizeof(struct recorded_event);
	plugin->totals.value_size = sizeof(struct total);
	recording_map(&plugin->recording);
	ret = find_core_types(plugin, ctx, &err);
	if (ret)
		note("%s%s%s", err.message, *err.hint ? "\nhint: " : "", err.hint);
	return ret;
}

int stop(void *data, void *ctx)
{
	struct plugin *plugin = data;

	(void)ctx;
	if (!plugin)
		return 0;
	table_clear(&plugin->totals);
	table_clear(&plugin->series);
	table_clear(&plugin->events);
	handovers_clear(&plugin->handovers);
	recorded_types_clear(&plugin->types);
	recording_unmap(&plugin->recording);
	free(plugin);
	return 0;
}

const char *filter_description(const char **long_description)
{
	*long_description =
		"Sums each event per CPU, or per thread where the CPU was not recorded, from a "
		"hardware trace's IPC data or else from the samples' periods. The core type comes "
		"from the recording, or from --dlarg NAME=CPULIST.";
	return "Start lines with the core type, cumulative cycles and their change";
}
