// SPDX-License-Identifier: MIT
/*
 * librounds BACKEND ROUNDS
 *
 * Opens, uses and closes a session again and again, and fails if anything is left behind: heap
 * memory, a mapping, a descriptor, or one of the BPF objects that the sessions held.
 */
#include <bpf/bpf.h>
#include <malloc.h>

#include "library.h"

#define WARM_UP_ROUNDS 10 /* libc fills its caches */
#define PATIENCE_NS (60 * NS_PER_SEC)

static const struct kind {
	const char *label; /* in fdinfo */
	int (*next_id)(__u32 after, __u32 *next);
} kinds[] = {
	{ "map_id:", bpf_map_get_next_id },
	{ "prog_id:", bpf_prog_get_next_id },
	{ "link_id:", bpf_link_get_next_id },
};

struct object {
	const struct kind *kind;
	__u32 id;
};

/* Outside the heap, which is being measured. */
static struct object objects[1 << 17];
static size_t nr_objects;

static void note_objects_of(const char *fd)
{
	char path[300], line[256];
	FILE *info;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%s", fd);
	info = fopen(path, "re");
	while (info && fgets(line, sizeof(line), info)) {
		for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
			size_t length = strlen(kind->label);

			check(nr_objects < ARRAY_SIZE(objects));
			if (!strncmp(line, kind->label, length))
				objects[nr_objects++] =
					(struct object){ kind, strtoul(line + length, NULL, 10) };
		}
	}
	if (info)
		fclose(info);
}

static void note_objects(void)
{
	DIR *dir = opendir("/proc/self/fd");
	const struct dirent *entry;

	check(dir);
	while ((entry = readdir(dir)))
		note_objects_of(entry->d_name);
	closedir(dir);
}

/* The kernel frees them a little later. */
static void wait_for_objects_to_go(void)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	for (const struct object *object = objects; object < objects + nr_objects; object++) {
		__u32 next;

		while (!object->kind->next_id(object->id - 1, &next) && next == object->id) {
			if (clock_ns(CLOCK_MONOTONIC) > deadline)
				errx(1, "leaked %s %u", object->kind->label, object->id);
			usleep(10000);
		}
	}
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	int count = 0;

	check(maps);
	for (int c; (c = getc(maps)) != EOF;)
		count += c == '\n';
	fclose(maps);
	return count;
}

static void round_trip(void)
{
	struct coretally_session *session =
		start_session(FAULTS ",task-clock", CORETALLY_BY_PROCESS);
	struct coretally_target *self = add(session, .kind = CORETALLY_TARGET_SELF);
	struct coretally_reading *reading;
	struct coretally_session *none;

	touch_pages(10);
	must(coretally_session_read(session, self, &reading, &failure));
	if (!tell_drops(coretally_reading_snapshot(reading)))
		check_between(coretally_reading_total(reading, FAULTS), 10, 10 + STRAY_FAULTS);
	coretally_reading_free(reading);
	note_objects();
	coretally_session_close(session);
	check(coretally_session_start_cpus(&none, FAULTS ",{", NULL, NULL) < 0);
}

int main(int argc, char **argv)
{
	int descriptors = count_descriptors(), mappings;
	uint64_t rounds;
	size_t heap;

	if (argc != 3)
		errx(2, "usage: librounds BACKEND ROUNDS");
	backend = backend_named(argv[1]);
	rounds = number(argv[2]);
	for (int i = 0; i < WARM_UP_ROUNDS; i++)
		round_trip();
	mappings = count_mappings();
	heap = mallinfo2().uordblks;
	for (uint64_t i = 0; i < rounds; i++)
		round_trip();
	tell("\"heap_growth\":%zd,\"bpf_objects\":%zu", (ssize_t)(mallinfo2().uordblks - heap),
	     nr_objects);
	check_between(count_mappings(), 0, mappings);
	check_between(count_descriptors(), descriptors, descriptors);
	wait_for_objects_to_go();
	return 0;
}
