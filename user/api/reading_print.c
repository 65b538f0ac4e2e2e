// SPDX-License-Identifier: MIT
/* Prints a reading for people, in the caller's locale. */
#include <coretally.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "tally/drops.h"

#define VALUE_COLUMNS 18
#define USER_ONLY ":u"

struct widths {
	int unit, name, place;
};

struct place_name {
	char text[96];
};

static struct place_name place_of(const struct coretally_entry *entry)
{
	struct place_name place;

	if (entry->core_type)
		snprintf(place.text, sizeof(place.text), "%s", entry->core_type);
	else
		snprintf(place.text, sizeof(place.text), "%s on CPU %d", entry->pmu, entry->cpu);
	return place;
}

static int name_width(const struct coretally_entry *entry)
{
	return (int)(strlen(entry->name) + (entry->user_only ? strlen(USER_ONLY) : 0));
}

static void print_value(const struct coretally_entry *entry, FILE *out)
{
	if (entry->status == CORETALLY_UNSUPPORTED)
		fprintf(out, "%*s", VALUE_COLUMNS, "<not supported>");
	else if (entry->status == CORETALLY_NOT_COUNTED)
		fprintf(out, "%*s", VALUE_COLUMNS, "<not counted>");
	else
		fprintf(out, "%'*.*f", VALUE_COLUMNS, entry->value == floor(entry->value) ? 0 : 2,
			entry->value);
}

/* Rounded down, so that an estimate never shows 100%. */
static double running_percent(const struct coretally_entry *entry)
{
	return floor(1e4 * (double)entry->running_ns / (double)entry->enabled_ns) / 100;
}

static void print_entry(const struct coretally_entry *entry, const struct widths *widths, FILE *out)
{
	struct place_name place = place_of(entry);

	print_value(entry, out);
	fprintf(out, " %-*s %s%s%*s  %s", widths->unit, entry->unit, entry->name,
		entry->user_only ? USER_ONLY : "", widths->name - name_width(entry), "",
		place.text);
	if (entry->status != CORETALLY_UNSUPPORTED && entry->enabled_ns)
		fprintf(out, "%*s  (%.2f%%%s)", widths->place - (int)strlen(place.text), "",
			running_percent(entry),
			entry->status == CORETALLY_ESTIMATED ? ", estimated" : "");
	fputc('\n', out);
}

static void print_losses(const struct coretally_snapshot *snapshot, FILE *out)
{
	const struct coretally_summary *summary = coretally_snapshot_summary(snapshot);
	const struct coretally_core_type *type;
	const struct coretally_drop *drop;

	if (summary->lost)
		fprintf(out, "warning: %" PRIu64 " time slices found no room, and are no task's\n",
			summary->lost);
	for (size_t i = 0; (drop = coretally_snapshot_drop(snapshot, i)); i++)
		drop_print(out, "warning: ", drop);
	for (size_t i = 0; (type = coretally_snapshot_core_type(snapshot, i)); i++)
		if (type->blind_ns)
			fprintf(out,
				"warning: CPUs of type %s were online without counters for %.3f ms\n",
				type->name, (double)type->blind_ns / 1e6);
}

int coretally_reading_print(const struct coretally_reading *reading, FILE *out)
{
	const struct coretally_entry *entry;
	struct widths widths = { 0 };

	for (size_t i = 0; (entry = coretally_reading_entry(reading, i)); i++) {
		widths.unit = MAX(widths.unit, (int)strlen(entry->unit));
		widths.name = MAX(widths.name, name_width(entry));
		widths.place = MAX(widths.place, (int)strlen(place_of(entry).text));
	}
	for (size_t i = 0; (entry = coretally_reading_entry(reading, i)); i++)
		print_entry(entry, &widths, out);
	print_losses(coretally_reading_snapshot(reading), out);
	if (fflush(out))
		return -errno;
	return ferror(out) ? -EIO : 0;
}
