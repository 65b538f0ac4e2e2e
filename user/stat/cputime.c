// SPDX-License-Identifier: MIT
#include "stat/cputime.h"

#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "stat/places.h"
#include "machine/process.h"

/* How many fields of /proc/PID/stat lie between the name and utime. */
#define FIELDS_BEFORE_UTIME 11

struct times {
	uint64_t user_ns, system_ns;
};

enum account_kind {
	OF_CPU,
	OF_PROCESS,
	OF_THREAD,
	OF_COMMAND,
};

struct cputime_account {
	enum account_kind kind;
	int id;
	struct times last, kept;
};

static bool is_cputime(const struct stat_line *line)
{
	return line->kind == LINE_USER_TIME || line->kind == LINE_SYSTEM_TIME;
}

static int add_account(struct stat_cputime *cputime, enum account_kind kind, int id)
{
	struct cputime_account *account = array_push(cputime->accounts, cputime->count);

	if (!account)
		return -ENOMEM;
	account->kind = kind;
	account->id = id;
	return 0;
}

/* Another PID namespace's /proc has strangers under our ids. A whole command needs no /proc. */
static bool has_accounts(const struct stat_flags *flags)
{
	if (split_by_task(flags->split) || flags->each_cgroup)
		return false;
	return stat_counts_cpus(flags) || process_ids_are_ours() ||
	       (stat_counts_command(flags) && !flags->interval_ms && !flags->delay_ms &&
		!flags->control);
}

int stat_cputime_open(struct stat_cputime *cputime, struct stat_plan *plan,
		      const struct workload *workload)
{
	const struct stat_flags *flags = plan->flags;
	bool needed = false;
	int ret = 0;

	*cputime = (struct stat_cputime){ .plan = plan, .workload = workload };
	for (struct stat_line *line = plan->lines; line < plan->lines + plan->nr_lines; line++) {
		if (is_cputime(line) && line->cgroup == NO_CGROUP && has_accounts(flags))
			needed = line->supported = true;
	}
	if (!needed)
		return 0;
	if (stat_counts_command(flags))
		return add_account(cputime, OF_COMMAND, 0);
	for (size_t i = 0; !ret && i < flags->common.pids.count; i++)
		ret = add_account(cputime, OF_PROCESS, flags->common.pids.ids[i]);
	for (size_t i = 0; !ret && i < flags->common.tids.count; i++)
		ret = add_account(cputime, OF_THREAD, flags->common.tids.ids[i]);
	cpuset_for_each(cpu, &plan->cpus)
		if (!ret && stat_counts_cpus(flags))
			ret = add_account(cputime, OF_CPU, cpu);
	return ret;
}

void stat_cputime_close(struct stat_cputime *cputime)
{
	free(cputime->accounts);
}

static uint64_t next_ticks_ns(char **text)
{
	return strtoull(*text, text, 10) * (NS_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* These readers give zeros for what has gone. */
static struct times read_task(pid_t id, bool is_thread, bool with_children)
{
	struct times times = { 0 };
	autofree char *text = NULL;
	char *at;

	if (!process_ids_are_ours())
		return times;
	if (is_thread ? file_read(&text, "/proc/%d/task/%d/stat", id, id) :
			file_read(&text, "/proc/%d/stat", id))
		return times;
	at = strrchr(text, ')');
	for (int i = 0; at && i <= FIELDS_BEFORE_UTIME; i++)
		at = strchr(at + 1, ' ');
	for (int i = 0; at && i <= with_children; i++) {
		times.user_ns += next_ticks_ns(&at);
		times.system_ns += next_ticks_ns(&at);
	}
	return times;
}

static struct times read_cpu(char *proc_stat, int cpu)
{
	struct times times = { 0 };
	char label[24], *at;

	snprintf(label, sizeof(label), "\ncpu%d ", cpu);
	at = proc_stat ? strstr(proc_stat, label) : NULL;
	if (!at)
		return times;
	at += strlen(label);
	times.user_ns = next_ticks_ns(&at);
	times.user_ns += next_ticks_ns(&at); /* at a low priority */
	times.system_ns = next_ticks_ns(&at);
	return times;
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SEC + (uint64_t)time.tv_usec * NS_PER_US;
}

static struct times read_account(const struct stat_cputime *cputime,
				 const struct cputime_account *account, char *proc_stat)
{
	const struct workload *workload = cputime->workload;

	if (account->kind == OF_CPU)
		return read_cpu(proc_stat, account->id);
	if (account->kind != OF_COMMAND)
		return read_task(account->id, account->kind == OF_THREAD, false);
	if (workload->pid)
		return read_task(workload->pid, false, true);
	return (struct times){ timeval_ns(workload->usage.ru_utime),
			       timeval_ns(workload->usage.ru_stime) };
}

static void advance(uint64_t *last, uint64_t *kept, uint64_t now, bool keep)
{
	if (now <= *last)
		return;
	*kept += keep ? now - *last : 0;
	*last = now;
}

void stat_cputime_update(struct stat_cputime *cputime, bool was_counting)
{
	autofree char *proc_stat = NULL;

	if (cputime->count && cputime->accounts->kind == OF_CPU)
		file_read(&proc_stat, "/proc/stat");
	for (size_t i = 0; i < cputime->count; i++) {
		struct cputime_account *account = &cputime->accounts[i];
		struct times now = read_account(cputime, account, proc_stat);

		advance(&account->last.user_ns, &account->kept.user_ns, now.user_ns, was_counting);
		advance(&account->last.system_ns, &account->kept.system_ns, now.system_ns,
			was_counting);
	}
}

int stat_cputime_deliver(struct stat_cputime *cputime, struct stat_sheet *sheet)
{
	const struct stat_plan *plan = cputime->plan;

	for (size_t i = 0; i < cputime->count; i++) {
		struct cputime_account *account = &cputime->accounts[i];
		struct stat_place *place = stat_place_of_cpu(sheet, 0, account->id);

		if (!place)
			return -ENOMEM;
		for (size_t j = 0; j < plan->nr_lines; j++) {
			const struct stat_line *line = &plan->lines[j];
			struct stat_cell *cell = stat_cells(plan, place, line);

			if (!is_cputime(line) || !line->supported)
				continue;
			cell->raw += line->kind == LINE_USER_TIME ? account->kept.user_ns :
								    account->kept.system_ns;
			cell->enabled_ns = cell->running_ns = cell->raw;
		}
		account->kept = (struct times){ 0 };
	}
	return 0;
}
