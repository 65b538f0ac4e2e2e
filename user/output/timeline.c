// SPDX-License-Identifier: MIT
#include "output/timeline.h"

#include <sys/param.h>

#include "base/clock.h"
#include "output/slices.h"
#include "tally/tally.h"

/* The viewer takes id 0 for the idle task, and a thread with its process's id for the process. */
#define FIRST_TYPE_ID 1
#define FIRST_CPU_ID 10000

/* A shorter gap between two slices is no idle time. */
#define CLOCK_SKEW_NS (2 * NS_PER_US)

struct track {
	int cpu, type_id;
	uint64_t start_ns, end_ns; /* of its last slice, as drawn */
	bool shows_ipc;		   /* the counter stands at that slice's value */
};

static int emit(struct timeline *timeline, json_t *event)
{
	if (!event)
		return -ENOMEM;
	fputc(timeline->has_events ? ',' : '[', timeline->out);
	timeline->has_events = true;
	return json_print_line(timeline->out, event);
}

static double microseconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_US;
}

/* Counted from the start: a double that counts from boot loses nanoseconds after 100 days. */
static double timestamp(const struct timeline *timeline, uint64_t time_ns)
{
	uint64_t zero_ns = coretally_snapshot_summary(timeline->layout)->time_ns;

	return microseconds(time_ns > zero_ns ? time_ns - zero_ns : 0);
}

static int emit_name(struct timeline *timeline, const char *kind, int pid, int tid, json_t *name)
{
	return emit(timeline, json_pack("{s:s, s:s, s:i, s:i, s:{s:o}}", "ph", "M", "name", kind,
					"pid", pid, "tid", tid, "args", "name", name));
}

static int emit_ipc(struct timeline *timeline, const struct track *track, uint64_t time_ns,
		    double ipc)
{
	return emit(timeline, json_pack("{s:s, s:o, s:i, s:i, s:f, s:{s:f}}", "ph", "C", "name",
					json_sprintf("CPU %d", track->cpu), "pid", track->type_id,
					"tid", FIRST_CPU_ID + track->cpu, "ts",
					timestamp(timeline, time_ns), "args", "IPC", ipc));
}

/* A counter keeps its value until the next, so it is put down where no slice follows. */
static int end_ipc(struct timeline *timeline, const struct track *track)
{
	return track->shows_ipc ? emit_ipc(timeline, track, track->end_ns, 0) : 0;
}

/*
 * The importer drops a slice that overlaps another. Starts and lengths come from two clocks, read
 * a moment apart, so a slice gives way where it seems to begin before the last has ended.
 */
static int advance_track(struct timeline *timeline, struct track *track,
			 const struct coretally_slice *slice)
{
	struct value ipc = value_of_metric(timeline->layout, slice->row, "ipc");
	bool follows = slice->time_ns < track->end_ns + CLOCK_SKEW_NS;
	int ret = follows && value_known(ipc) ? 0 : end_ipc(timeline, track);

	track->start_ns = MAX(slice->time_ns, track->end_ns);
	track->end_ns = MAX(slice->time_ns + slice->row->runtime_ns, track->start_ns + 1);
	track->shows_ipc = value_known(ipc);
	return ret || !track->shows_ipc ? ret :
					  emit_ipc(timeline, track, track->start_ns, ipc.number);
}

/* The viewer hides nulls, so a count that is not exact is told in words. */
static void put_count(struct record *record, const char *key, const struct coretally_count *count)
{
	if (count->status == CORETALLY_COUNTED) {
		record_u64(record, key, count->value);
	} else if (count->status == CORETALLY_ESTIMATED) {
		record_enter(record, key);
		record_u64(record, status_name(count->status), count->value);
		record_leave(record);
	} else {
		record_text(record, key, status_name(count->status));
	}
}

static int emit_slice(struct timeline *timeline, const struct track *track,
		      const struct coretally_slice *slice)
{
	/* Some versions of the importer round times down, by up to a nanosecond. */
	const uint64_t drawn_ns = track->end_ns - track->start_ns - 1;
	const struct coretally_row *row = slice->row;
	struct record args = { 0 };
	const char *key;

	record_u64(&args, "pid", (uint64_t)row->owner->pid);
	record_u64(&args, "tid", (uint64_t)row->owner->tid);
	record_u64(&args, "time_ns", slice->time_ns);
	record_u64(&args, "duration_ns", row->runtime_ns);
	slice_record_fields(&args, row);
	if (row->owner->cmdline)
		record_text(&args, "cmdline", row->owner->cmdline);
	record_enter(&args, "events");
	for (size_t i = 0; (key = snapshot_event_key(timeline->layout, i)); i++)
		put_count(&args, key, &row->counts[i]);
	return emit(timeline,
		    json_pack("{s:s, s:o, s:i, s:i, s:f, s:f, s:o}", "ph", "X", "name",
			      json_text(row->owner->thread_comm), "pid", track->type_id, "tid",
			      FIRST_CPU_ID + track->cpu, "ts", timestamp(timeline, track->start_ns),
			      "dur", microseconds(drawn_ns), "args", record_take_json(&args)));
}

int timeline_begin(struct timeline *timeline)
{
	const struct coretally_core_type *type;
	int ret = 0;

	timeline->tracks = (struct table){ .value_size = sizeof(struct track) };
	for (int i = 0; !ret && (type = coretally_snapshot_core_type(timeline->layout, i)); i++)
		ret = emit_name(timeline, "process_name", FIRST_TYPE_ID + i, FIRST_TYPE_ID + i,
				json_text(type->name));
	return ret;
}

int timeline_add(struct timeline *timeline, const struct coretally_slice *slice)
{
	int cpu = slice->row->owner->cpu, ret = 0;
	bool is_new;
	struct track *track = table_insert(&timeline->tracks, &cpu, sizeof(cpu), &is_new);

	if (!track)
		return -ENOMEM;
	if (is_new) {
		*track = (struct track){ .cpu = cpu,
					 .type_id = FIRST_TYPE_ID + (int)slice->row->core_type };
		ret = emit_name(timeline, "thread_name", track->type_id, FIRST_CPU_ID + cpu,
				json_sprintf("CPU %d", cpu));
	}
	if (!ret)
		ret = advance_track(timeline, track, slice);
	return ret ? ret : emit_slice(timeline, track, slice);
}

int timeline_add_gap(struct timeline *timeline, uint64_t time_ns, uint64_t lost)
{
	return emit(timeline,
		    json_pack("{s:s, s:s, s:s, s:i, s:f, s:{s:o}}", "ph", "i", "s", "g", "name",
			      "lost slices", "pid", FIRST_TYPE_ID, "ts",
			      timestamp(timeline, time_ns), "args", "lost", json_u64(lost)));
}

int timeline_end(struct timeline *timeline)
{
	struct track *track;
	int ret = 0;

	table_for_each(track, &timeline->tracks)
		ret = ret ? ret : end_ipc(timeline, track);
	table_clear(&timeline->tracks);
	fputs(timeline->has_events ? "]" : "[]", timeline->out);
	return ret;
}
