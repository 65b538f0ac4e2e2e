// SPDX-License-Identifier: MIT
#include "stat/places.h"

#include "base/array.h"
#include "base/cleanup.h"
#include "machine/process.h"

struct place_label stat_label_of_cpu(const struct stat_plan *plan, enum perf_split split, int cpu)
{
	const struct cpu_topology at = topology_of(plan->topology, cpu);
	struct place_label label = { .key = { .socket = at.socket, .die = at.die } };
	const size_t size = sizeof(label.name);

	switch (split) {
	case SPLIT_CORE:
		label.key.cluster = at.cluster;
		label.key.id = at.core;
		snprintf(label.name, size, "S%d-D%d-C%d", at.socket, at.die, at.core);
		break;
	case SPLIT_CLUSTER:
		label.key.cluster = at.cluster;
		snprintf(label.name, size, "S%d-D%d-CLS%d", at.socket, at.die, at.cluster);
		break;
	case SPLIT_CACHE:
		label.key.cache_level = at.cache_level;
		label.key.id = at.cache;
		snprintf(label.name, size, "S%d-D%d-L%d-ID%d", at.socket, at.die, at.cache_level,
			 at.cache);
		break;
	case SPLIT_DIE:
		snprintf(label.name, size, "S%d-D%d", at.socket, at.die);
		break;
	case SPLIT_SOCKET:
		label.key.die = 0;
		snprintf(label.name, size, "S%d", at.socket);
		break;
	default:
		label.key = (struct place_key){ .id = at.node };
		snprintf(label.name, size, "N%d", at.node);
	}
	return label;
}

struct stat_place *stat_place_of_cpu(struct stat_sheet *sheet, uint32_t page, int cpu)
{
	enum perf_split split = sheet->plan->flags->split;
	struct place_label label = { .key.id = split == SPLIT_CPU ? cpu : 0 };

	if (split_by_topology(split))
		label = stat_label_of_cpu(sheet->plan, split, cpu);
	label.key.page = page;
	return stat_sheet_place(sheet, label.key, label.name);
}

struct stat_place *stat_place_of_owner(struct stat_sheet *sheet, uint32_t page,
				       const struct coretally_owner *owner)
{
	enum perf_split split = sheet->plan->flags->split;
	bool by_thread = split == SPLIT_THREAD;
	struct place_key key = { .page = page };

	if (!split_by_task(split))
		return stat_place_of_cpu(sheet, page, owner ? owner->cpu : -1);
	key.id = by_thread ? owner->tid : owner->pid;
	key.start_ns = by_thread ? owner->thread_start_ns : owner->start_ns;
	return stat_sheet_place(sheet, key, (by_thread ? owner->thread_comm : owner->comm) ?: "");
}

static int add_cpu(struct stat_sheet *sheet, uint32_t page, int cpu)
{
	struct stat_place *place = stat_place_of_cpu(sheet, page, cpu);
	const struct stat_plan *plan = sheet->plan;

	if (!place)
		return -ENOMEM;
	place->nr_cpus++;
	for (size_t i = 0; i < plan->nr_lines; i++) {
		const struct stat_line *line = &plan->lines[i];
		int *nr_cpus = &stat_cells(plan, place, line)->nr_cpus;

		if (line->kind == LINE_TASKS)
			*nr_cpus += stat_line_covers_cpu(line, cpu);
		else if (line->kind == LINE_DURATION)
			*nr_cpus = 1;
		else if (line->kind != LINE_DEVICE)
			++*nr_cpus;
	}
	return 0;
}

int stat_places_add_cpus(struct stat_sheet *sheet)
{
	const struct stat_plan *plan = sheet->plan;
	size_t nr_pages = plan->flags->each_cgroup ? plan->cgroups.count : 1;

	for (uint32_t page = 0; page < nr_pages && !split_by_task(plan->flags->split); page++) {
		cpuset_for_each(cpu, &plan->cpus)
			if (add_cpu(sheet, page, cpu))
				return -ENOMEM;
	}
	return 0;
}

static int add_id(struct id_list *list, pid_t id)
{
	if (!array_push(list->ids, list->count))
		return -ENOMEM;
	list->ids[list->count - 1] = id;
	return 0;
}

/* What cannot be listed has no lines. */
static int add_threads(struct id_list *list, pid_t pid)
{
	return process_list_threads(pid, &list->ids, &list->count, NULL) == -ENOMEM ? -ENOMEM : 0;
}

static int list_attached(const struct stat_flags *flags, struct id_list *ids)
{
	bool by_thread = flags->split == SPLIT_THREAD;
	int ret = 0;

	for (size_t i = 0; !ret && i < flags->common.pids.count; i++)
		ret = by_thread ? add_threads(ids, flags->common.pids.ids[i]) :
				  add_id(ids, process_of_thread(flags->common.pids.ids[i]));
	for (size_t i = 0; !ret && i < flags->common.tids.count; i++)
		ret = add_id(ids, by_thread ? flags->common.tids.ids[i] :
					      process_of_thread(flags->common.tids.ids[i]));
	return ret;
}

int stat_places_add_sleepers(struct stat_sheet *sheet)
{
	struct table listed = { 0 };
	struct id_list ids = { 0 };
	struct stat_place *place;
	int ret;

	if (!split_by_task(sheet->plan->flags->split) || !process_ids_are_ours())
		return 0;
	ret = list_attached(sheet->plan->flags, &ids);
	table_for_each(place, &sheet->places)
		if (ids.count && !table_insert(&listed, &place->key.id, sizeof(pid_t), NULL))
			ret = -ENOMEM;
	for (size_t i = 0; !ret && i < ids.count; i++) {
		struct process_stat task;

		if (!table_find(&listed, &ids.ids[i], sizeof(pid_t)) &&
		    process_stat(ids.ids[i], &task) == 0 &&
		    !stat_sheet_place(sheet, (struct place_key){ .id = ids.ids[i] }, task.comm))
			ret = -ENOMEM;
	}
	table_clear(&listed);
	free(ids.ids);
	return ret;
}
