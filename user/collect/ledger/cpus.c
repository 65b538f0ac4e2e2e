// SPDX-License-Identifier: MIT
#include "collect/ledger/cpus.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "collect/bpf_support.h"

/* A hook sets busy for about a microsecond, unless a hypervisor stalls its CPU. */
#define CUT_QUICK_TRIES 4
#define CUT_RETRY_NS (20 * NS_PER_US)
#define CUT_MAX_TRIES 500000

#define read_once(shared) __atomic_load_n(&(shared), __ATOMIC_ACQUIRE)

static int install_counters(struct watched_cpus *cpus, int cpu)
{
	const struct cpu_counters *counters = &cpus->cpus[cpu].counters;
	const struct settings *settings = &cpus->programs->settings;
	const struct machine *machine = cpus->config->machine;
	const struct pmu *pmu = machine_core_pmu_of(machine, cpu);
	struct cpu_state *state = programs_state(cpus->programs, cpu);
	int array_fd;

	state->counter_array = (__u8)((pmu ? pmu - machine->pmus : 0) % MAX_COUNTER_ARRAYS);
	array_fd = bpf_map__fd(programs_counter_array(cpus->programs, state->counter_array));
	for (int slot = 0; slot < (int)settings->nr_slots; slot++) {
		__u32 key = (__u32)cpu * settings->nr_slots + (__u32)slot;
		bool is_timed;

		state->slots[slot].index = key;
		if (slot >= counters->nr_slots) {
			state->slots[slot].kind = SLOT_END;
			continue;
		}
		is_timed = settings->has_read_value && counters->slots[slot].shares_pmu;
		state->slots[slot].kind = is_timed ? SLOT_TIMED : SLOT_COUNT;
		if (bpf_map_update_elem(array_fd, &key, &counters->slots[slot].fd, BPF_ANY))
			return -errno;
	}
	return 0;
}

static int open_cpu(struct watched_cpus *cpus, int cpu, struct coretally_error *err)
{
	struct watched_cpu *watched = &cpus->cpus[cpu];
	int ret;

	if (watched->core_type < 0)
		return error_set(err, ENOENT, "CPU %d is of a kind that was not there at the start",
				 cpu);
	ret = counters_open(&watched->counters, cpus->config, cpu, err);
	if (ret)
		return ret;
	ret = install_counters(cpus, cpu);
	if (ret)
		return bpf_support_error(err, ret, "hand a counter to the BPF programs");
	watched->counters_dead = watched->warned = false;
	return 0;
}

/* Notes which counters have died since the last look. Returns whether any have. */
static bool notice_hotplugs(struct watched_cpus *cpus)
{
	bool changed = false;

	for (int cpu = 0; cpu < cpus->programs->nr_cpus; cpu++) {
		uint32_t hotplugs = read_once(programs_state(cpus->programs, cpu)->hotplugs);

		if (hotplugs != cpus->cpus[cpu].hotplugs) {
			cpus->cpus[cpu].hotplugs = hotplugs;
			cpus->cpus[cpu].counters_dead = changed = true;
		}
	}
	return changed;
}

static int learn_core_types(struct watched_cpus *cpus, struct coretally_error *err)
{
	int ret = machine_refresh(cpus->config->machine, err);

	for (int cpu = 0; cpu < cpus->programs->nr_cpus; cpu++) {
		struct cpu_state *state = programs_state(cpus->programs, cpu);

		cpus->cpus[cpu].core_type = machine_type_of(cpus->config->machine, cpu);
		state->core_type = (__u8)cpus->cpus[cpu].core_type;
	}
	return ret;
}

static bool should_count(const struct watched_cpus *cpus, int cpu)
{
	return cpuset_has(&cpus->config->machine->online, cpu) &&
	       cpuset_has(cpus->config->cpus, cpu) &&
	       !read_once(programs_state(cpus->programs, cpu)->going_down);
}

int cpus_open(struct watched_cpus *cpus, const struct backend_config *config,
	      const struct programs *programs, struct coretally_error *err)
{
	int ret;

	*cpus = (struct watched_cpus){ .config = config,
				       .programs = programs,
				       .cpus = calloc((size_t)programs->nr_cpus,
						      sizeof(*cpus->cpus)) };
	suspend_watch_init(&cpus->suspend);
	if (!cpus->cpus)
		return error_no_memory(err);
	notice_hotplugs(cpus);
	ret = learn_core_types(cpus, err);
	for (int cpu = 0; !ret && cpu < programs->nr_cpus; cpu++) {
		cpus->cpus[cpu].counters_dead = true;
		if (!should_count(cpus, cpu))
			continue;
		ret = open_cpu(cpus, cpu, err);
		if (ret == -ENODEV)
			ret = 0;
		counters_enable(&cpus->cpus[cpu].counters, false);
	}
	return ret;
}

void cpus_close(struct watched_cpus *cpus)
{
	for (int cpu = 0; cpus->cpus && cpu < cpus->programs->nr_cpus; cpu++)
		counters_close(&cpus->cpus[cpu].counters);
	free(cpus->cpus);
	cpus->cpus = NULL;
}

/* Returns CUT_DONE, CUT_HOTPLUGGED or a negative errno. */
static int run_cut(const struct watched_cpus *cpus, int cpu, const struct cut_request *request)
{
	const struct timespec pause = timespec_from_ns(CUT_RETRY_NS);
	int program = bpf_program__fd(cpus->programs->skeleton->progs.cut);

	for (int tries = 0; tries < CUT_MAX_TRIES; tries++) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = request,
			    .ctx_size_in = sizeof(*request), .flags = BPF_F_TEST_RUN_ON_CPU,
			    .cpu = (__u32)cpu);

		if (bpf_prog_test_run_opts(program, &run))
			return errno == ENXIO ? CUT_HOTPLUGGED : -errno;
		if (run.retval != CUT_BUSY)
			return (int)run.retval;
		if (tries >= CUT_QUICK_TRIES)
			nanosleep(&pause, NULL);
	}
	return -ETIMEDOUT;
}

static int cut_cpu(struct watched_cpus *cpus, int cpu, const struct cut_request *request)
{
	struct cpu_state *state = programs_state(cpus->programs, cpu);
	struct watched_cpu *watched = &cpus->cpus[cpu];
	int result;

	if (request->action != CUT_STOP) {
		memset(programs_account(cpus->programs, request->base), 0,
		       ACCOUNT_FIRST * cpus->programs->ledger.stride);
		state->summaries[request->buffer] = (struct buffer_summary){ 0 };
	}
	result = run_cut(cpus, cpu, request);
	if (result < 0)
		return result;
	if (watched->has_buffer) {
		watched->retired = state->summaries[!request->buffer];
		watched->retired_base = watched->base;
		watched->nr_retired = watched->retired.used;
		watched->retired_is_spoiled = watched->is_spoiled;
		watched->is_spoiled = false;
	}
	watched->has_buffer = result == CUT_DONE && request->action != CUT_STOP;
	watched->base = (uint32_t)request->base;
	state->watched = watched->has_buffer;
	if (!cpus->programs->settings.has_read_value)
		counters_read_times(&watched->counters);
	return 0;
}

/* If its counters do not open, its time is reported as blind, and the next cut tries again. */
static bool make_ready(struct watched_cpus *cpus, int cpu)
{
	struct cpu_state *state = programs_state(cpus->programs, cpu);
	struct watched_cpu *watched = &cpus->cpus[cpu];
	struct coretally_error err;

	memset(state->migrations, 0, sizeof(state->migrations));
	if (!watched->counters_dead) {
		counters_enable(&watched->counters, true);
		return true;
	}
	/* Stop the old counters, or they would compete with the new ones for the PMU. */
	counters_enable(&watched->counters, false);
	if (open_cpu(cpus, cpu, &err) && err.code != -ENODEV && !watched->warned) {
		log_say(cpus->config->logger, CORETALLY_LOG_WARN,
			"CPU %d came online but is not counted: %s%s%s", cpu, err.message,
			*err.hint ? "; " : "", err.hint);
		watched->warned = true;
	}
	return !watched->counters_dead;
}

/*
 * A suspend corrupts counters at an unknown moment, so both the buffers that were just retired and
 * those just opened are discarded. Another cut follows at once, and reopens every counter.
 */
static void notice_suspend(struct watched_cpus *cpus)
{
	if (!suspend_watch_check(&cpus->suspend))
		return;
	for (int cpu = 0; cpu < cpus->programs->nr_cpus; cpu++) {
		struct watched_cpu *watched = &cpus->cpus[cpu];

		watched->counters_dead = watched->retired_is_spoiled = true;
		watched->is_spoiled = watched->has_buffer;
	}
	cpus->programs->skeleton->bss->cut_is_wanted = true;
}

/* Some kernels' perf clock runs on in a suspend, so @awake_ns bounds it. */
static void report_spoiled_time(const struct watched_cpus *cpus, int cpu, uint64_t awake_ns)
{
	const struct watched_cpu *watched = &cpus->cpus[cpu];
	const struct sink *sink = cpus->config->sink;
	const struct account *total;

	if (!watched->nr_retired || !watched->retired_is_spoiled)
		return;
	total = programs_account(cpus->programs, watched->retired_base + ACCOUNT_TOTAL);
	sink->blind(sink->ctx, (size_t)watched->core_type,
		    MIN(total->readings[0].enabled_ns, awake_ns));
}

static void report_blind_time(struct watched_cpus *cpus, int cpu)
{
	struct cpu_state *state = programs_state(cpus->programs, cpu);
	const struct sink *sink = cpus->config->sink;
	struct watched_cpu *watched = &cpus->cpus[cpu];
	uint64_t blind_ns = read_once(state->blind_ns), since = read_once(state->blind_since_ns);

	if (since)
		blind_ns += clock_ns(CLOCK_MONOTONIC) - since;
	if (blind_ns <= watched->blind_ns)
		return;
	if (cpus->counting)
		sink->blind(sink->ctx, (size_t)MAX(watched->core_type, 0),
			    blind_ns - watched->blind_ns);
	watched->blind_ns = blind_ns;
}

static struct cut_request plan_buffers(const struct watched_cpus *cpus, struct cpuset *counting)
{
	const struct programs *programs = cpus->programs;

	cpuset_for_each(cpu, cpus->config->cpus)
		if (cpus->cpus[cpu].has_buffer || should_count(cpus, cpu))
			cpuset_add(counting, cpu);
	return (struct cut_request){
		.buffer = cpus->buffer,
		.base = (__u64)cpus->buffer * programs->sizes.half_accounts,
		.capacity = MIN(programs->sizes.buffer_accounts,
				programs->sizes.half_accounts /
					(uint32_t)MAX(cpuset_count(counting), 1)),
	};
}

int cpus_cut(struct watched_cpus *cpus, bool go_on, struct coretally_error *err)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct cpuset counting = { 0 };
	struct cut_request request;
	int ret = notice_hotplugs(cpus) ? learn_core_types(cpus, err) : 0;

	if (ret)
		return ret;
	for (int cpu = 0; cpu < cpus->programs->nr_cpus; cpu++)
		cpus->cpus[cpu].nr_retired = 0;
	if (!cpus->counting && !go_on)
		return 0;
	if (!cpus->counting)
		notice_suspend(cpus);
	cpus->buffer = !cpus->buffer;
	request = plan_buffers(cpus, &counting);
	cpuset_for_each(cpu, &counting) {
		struct watched_cpu *watched = &cpus->cpus[cpu];

		request.action = go_on && !watched->is_spoiled ? CUT_SWAP : CUT_STOP;
		request.hotplugs = watched->hotplugs;
		if (watched->has_buffer)
			ret = cut_cpu(cpus, cpu, &request);
		request.action = CUT_START;
		if (!ret && go_on && !watched->has_buffer && should_count(cpus, cpu) &&
		    make_ready(cpus, cpu))
			ret = cut_cpu(cpus, cpu, &request);
		if (ret)
			return bpf_support_error(err, ret, "collect the counts of a CPU");
		request.base += request.capacity;
	}
	notice_suspend(cpus);
	cpuset_for_each(cpu, cpus->config->cpus) {
		report_spoiled_time(cpus, cpu, now - cpus->cut_ns);
		report_blind_time(cpus, cpu);
		if (!go_on)
			counters_enable(&cpus->cpus[cpu].counters, false);
	}
	cpus->counting = go_on;
	cpus->cut_ns = now;
	return 0;
}
