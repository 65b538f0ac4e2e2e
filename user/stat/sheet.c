// SPDX-License-Identifier: MIT
#include "stat/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

void stat_sheet_init(struct stat_sheet *sheet, const struct stat_plan *plan)
{
	size_t nr_cells = plan->nr_lines * plan->machine->nr_types;

	*sheet = (struct stat_sheet){
		.plan = plan,
		.places.value_size =
			sizeof(struct stat_place) + nr_cells * sizeof(struct stat_cell),
	};
}

void stat_sheet_clear(struct stat_sheet *sheet)
{
	table_clear(&sheet->places);
	stat_sheet_init(sheet, sheet->plan);
}

struct stat_place *stat_sheet_place(struct stat_sheet *sheet, struct place_key key,
				    const char *name)
{
	struct stat_place *place = table_insert(&sheet->places, &key, sizeof(key), NULL);

	if (!place)
		return NULL;
	place->key = key;
	snprintf(place->name, sizeof(place->name), "%s", name);
	return place;
}

struct stat_cell *stat_cells(const struct stat_plan *plan, const struct stat_place *place,
			     const struct stat_line *line)
{
	return (struct stat_cell *)&place->cells[(line - plan->lines) * plan->machine->nr_types];
}

static uint64_t mean_of(uint64_t sum, uint64_t runs)
{
	return runs > 1 ? number_scale(sum, 1, runs) : sum;
}

static enum coretally_status status_of(const struct stat_line *line,
				       const struct coretally_count *count)
{
	if (!line->supported)
		return CORETALLY_UNSUPPORTED;
	if (!count->running_ns && line->kind != LINE_USER_TIME && line->kind != LINE_SYSTEM_TIME)
		return CORETALLY_NOT_COUNTED;
	return count->running_ns < count->enabled_ns ? CORETALLY_ESTIMATED : CORETALLY_COUNTED;
}

struct coretally_count stat_sheet_read(const struct stat_sheet *sheet,
				       const struct stat_place *place, const struct stat_line *line,
				       const struct pmu *pmu)
{
	const struct stat_plan *plan = sheet->plan;
	const struct stat_cell *cell = stat_cells(plan, place, line);
	uint64_t runs = line->kind == LINE_DURATION ? sheet->runs : place->runs;
	struct coretally_count sum = { 0 };

	if (line->kind == LINE_DURATION)
		sum.value = sum.raw = sum.enabled_ns = sum.running_ns = sheet->enabled_ns;
	for (size_t type = 0; type < plan->machine->nr_types; type++, cell++) {
		bool shared = cell->running_ns && cell->running_ns < cell->enabled_ns;

		if (pmu && line->kind == LINE_TASKS && plan->machine->types[type].pmu != pmu)
			continue;
		sum.value += shared && !plan->flags->no_scale && !line->event->is_snapshot ?
				     number_scale(cell->raw, cell->enabled_ns, cell->running_ns) :
				     cell->raw;
		sum.raw += cell->raw;
		sum.enabled_ns += cell->enabled_ns;
		sum.running_ns += cell->running_ns;
	}
	return (struct coretally_count){
		.status = status_of(line, &sum),
		.value = mean_of(sum.value, runs),
		.raw = mean_of(sum.raw, runs),
		.enabled_ns = mean_of(sum.enabled_ns, runs),
		.running_ns = mean_of(sum.running_ns, runs),
	};
}

static uint64_t total_runtime_ns(const struct stat_sheet *sheet)
{
	uint64_t total = 0;

	for (size_t type = 0; type < sheet->plan->machine->nr_types; type++)
		total += sheet->runtime_ns[type];
	return total;
}

bool stat_sheet_has_shares(const struct stat_sheet *sheet)
{
	return sheet->plan->machine->nr_types > 1 && !stat_counts_cpus(sheet->plan->flags) &&
	       total_runtime_ns(sheet);
}

double stat_sheet_share(const struct stat_sheet *sheet, size_t type)
{
	return 100.0 * (double)sheet->runtime_ns[type] / (double)total_runtime_ns(sheet);
}

/* Welford's method: @value is the last of @runs. */
static void add_sample(double *mean, double *squares, uint64_t runs, double value)
{
	double distance = value - *mean;

	*mean += distance / (double)runs;
	*squares += distance * (value - *mean);
}

double stat_standard_error(double squares, uint64_t runs)
{
	return runs > 1 ? sqrt(squares / (double)(runs - 1) / (double)runs) : 0;
}

static void add_place(struct stat_place *sum, const struct stat_sheet *part,
		      const struct stat_place *place, bool is_run)
{
	const struct stat_plan *plan = part->plan;

	sum->runs += is_run;
	sum->nr_cpus = place->nr_cpus;
	for (size_t i = 0; i < plan->nr_lines; i++) {
		const struct stat_line *line = &plan->lines[i];
		const struct stat_cell *from = stat_cells(plan, place, line);
		struct stat_cell *to = stat_cells(plan, sum, line);

		if (is_run)
			add_sample(&to->mean, &to->squares, sum->runs,
				   (double)stat_sheet_read(part, place, line, NULL).value);
		else if (line->event->is_snapshot && from->running_ns)
			to->raw = 0;
		for (size_t type = 0; type < plan->machine->nr_types; type++) {
			to[type].raw += from[type].raw;
			to[type].enabled_ns += from[type].enabled_ns;
			to[type].running_ns += from[type].running_ns;
		}
		to->nr_cpus = from->nr_cpus;
	}
}

static int add_sheet(struct stat_sheet *total, const struct stat_sheet *part, bool is_run)
{
	struct stat_place *place;

	table_for_each(place, &part->places) {
		struct stat_place *sum = stat_sheet_place(total, place->key, place->name);

		if (!sum)
			return -ENOMEM;
		add_place(sum, part, place, is_run);
	}
	for (size_t type = 0; type < MAX_CORE_TYPES; type++)
		total->runtime_ns[type] += part->runtime_ns[type];
	total->elapsed_ns += part->elapsed_ns;
	total->enabled_ns += part->enabled_ns;
	total->lost += part->lost;
	drops_add(&total->drops, &part->drops);
	total->blind_ns += part->blind_ns;
	return 0;
}

int stat_sheet_add_interval(struct stat_sheet *total, const struct stat_sheet *part)
{
	return add_sheet(total, part, false);
}

int stat_sheet_add_run(struct stat_sheet *total, const struct stat_sheet *part)
{
	add_sample(&total->elapsed_mean, &total->elapsed_squares, ++total->runs,
		   (double)part->elapsed_ns);
	return add_sheet(total, part, true);
}

#define COMPARE(a, b, field) (((a)->field > (b)->field) - ((a)->field < (b)->field))

static int compare_places(const void *left, const void *right)
{
	const struct place_key *a = &(*(const struct stat_place *const *)left)->key;
	const struct place_key *b = &(*(const struct stat_place *const *)right)->key;
	int order = COMPARE(a, b, page);

	order = order ?: COMPARE(a, b, socket);
	order = order ?: COMPARE(a, b, die);
	order = order ?: COMPARE(a, b, cluster);
	order = order ?: COMPARE(a, b, cache_level);
	order = order ?: COMPARE(a, b, id);
	return order ?: COMPARE(a, b, start_ns);
}

const struct stat_place **stat_sheet_sort(const struct stat_sheet *sheet)
{
	const struct stat_place **sorted = calloc(sheet->places.count + 1, sizeof(*sorted));
	struct stat_place *place;
	size_t count = 0;

	if (!sorted)
		return NULL;
	table_for_each(place, &sheet->places)
		sorted[count++] = place;
	qsort(sorted, count, sizeof(*sorted), compare_places);
	return sorted;
}
