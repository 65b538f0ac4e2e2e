// SPDX-License-Identifier: MIT
#include "dlfilter/recording.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/number.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

enum {
	FEATURE_PMUS = 16,
	FEATURE_HYBRID_TOPOLOGY = 30,
};

/* Records that perf adds to the kernel's. */
enum {
	RECORD_TRACING_DATA = 66,
	RECORD_HARDWARE_TRACE = 71,
	RECORD_FEATURE = 80,
};

struct section {
	uint64_t offset, size;
};

/* What was written to a pipe has only this, and its features are records. */
struct short_header {
	uint64_t magic, size;
};

struct long_header {
	struct short_header start;
	uint64_t attr_size;
	struct section attrs, records, unused;
	uint64_t features; /* a bit each; their sections are listed after the records */
};

struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

static bool skip(struct bytes *bytes, uint64_t size)
{
	if (size > bytes->size)
		return false;
	bytes->at += size;
	bytes->size -= size;
	return true;
}

static bool take(struct bytes *bytes, void *value, size_t size)
{
	if (size > bytes->size)
		return false;
	memcpy(value, bytes->at, size);
	return skip(bytes, size);
}

static bool take_string(struct bytes *bytes, const char **string)
{
	uint32_t size;

	if (!take(bytes, &size, sizeof(size)))
		return false;
	*string = bytes->at;
	return skip(bytes, size) && memchr(*string, '\0', size);
}

static struct bytes part_of(struct bytes file, struct section section)
{
	if (!skip(&file, section.offset) || section.size > file.size)
		return (struct bytes){ 0 };
	return (struct bytes){ file.at, section.size };
}

/* Two kinds of record are followed by data that their size leaves out. */
static uint64_t trailer_size(uint32_t type, struct bytes body)
{
	uint64_t wide;
	uint32_t narrow;

	if (type == RECORD_HARDWARE_TRACE && take(&body, &wide, sizeof(wide)))
		return wide;
	if (type == RECORD_TRACING_DATA && take(&body, &narrow, sizeof(narrow)))
		return narrow;
	return 0;
}

static bool take_record(struct bytes *records, uint32_t *type, struct bytes *body)
{
	struct perf_event_header header;

	if (!take(records, &header, sizeof(header)) || header.size < sizeof(header))
		return false;
	*type = header.type;
	*body = (struct bytes){ records->at, header.size - sizeof(header) };
	return skip(records, body->size) && skip(records, trailer_size(*type, *body));
}

static void keep_feature(struct recording *recording, uint64_t feature, struct bytes content)
{
	if (feature == FEATURE_PMUS)
		recording->pmus = content;
	else if (feature == FEATURE_HYBRID_TOPOLOGY)
		recording->hybrid_topology = content;
}

static void find_feature_records(struct recording *recording)
{
	struct bytes records = recording->records, body;
	uint64_t feature;
	uint32_t type;

	while (take_record(&records, &type, &body) && type != PERF_RECORD_SAMPLE)
		if (type == RECORD_FEATURE && take(&body, &feature, sizeof(feature)))
			keep_feature(recording, feature, body);
}

static void find_sections(struct recording *recording)
{
	struct bytes rest = recording->file, list = recording->file;
	struct long_header header;
	struct section section;

	if (!take(&rest, &header, sizeof(header)))
		return;
	recording->records = part_of(recording->file, header.records);
	/* A perf record that was killed wrote neither the records' size nor the features. */
	if (!recording->records.size)
		return;
	skip(&list, header.records.offset + header.records.size);
	for (unsigned int feature = 0; feature < 64; feature++)
		if ((header.features >> feature & 1) && take(&list, &section, sizeof(section)))
			keep_feature(recording, feature, part_of(recording->file, section));
}

bool recording_parse(struct recording *recording, struct bytes file)
{
	struct bytes rest = file;
	struct short_header header;

	if (!take(&rest, &header, sizeof(header)) || header.magic != MAGIC)
		return false;
	*recording = (struct recording){ .file = file };
	if (header.size == sizeof(header)) {
		recording->records = rest;
		find_feature_records(recording);
	} else {
		find_sections(recording);
	}
	return true;
}

/* perf has read the header by now, which tells its file from one that it merely inherited. */
static bool is_recording_in_use(int fd)
{
	uint64_t magic;

	return lseek(fd, 0, SEEK_CUR) > 0 && pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) &&
	       magic == MAGIC;
}

static int find_descriptor(void)
{
	autofolder struct folder fds = {};
	int found = -1, nr_found = 0;
	uint64_t fd;

	folder_read(&fds, "/proc/self/fd");
	for (int i = 0; i < fds.count; i++) {
		if (!number_parse(folder_name(&fds, i), &fd) && is_recording_in_use((int)fd)) {
			found = (int)fd;
			nr_found++;
		}
	}
	return nr_found == 1 ? found : -1;
}

void recording_map(struct recording *recording)
{
	int fd = find_descriptor();
	struct stat status;
	void *start;

	*recording = (struct recording){ 0 };
	if (fd < 0 || fstat(fd, &status))
		return;
	start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (start == MAP_FAILED)
		return;
	if (!recording_parse(recording, (struct bytes){ start, (size_t)status.st_size }))
		munmap(start, (size_t)status.st_size);
}

void recording_unmap(struct recording *recording)
{
	if (recording->file.at)
		munmap((void *)recording->file.at, recording->file.size);
	*recording = (struct recording){ 0 };
}

int recording_each_pmu(const struct recording *recording,
		       int (*visit)(void *ctx, const char *name, uint32_t type), void *ctx)
{
	struct bytes rest = recording->pmus;
	uint32_t count = 0, type;
	const char *name;
	int ret = 0;

	take(&rest, &count, sizeof(count));
	while (!ret && count-- && take(&rest, &type, sizeof(type)) && take_string(&rest, &name))
		ret = visit(ctx, name, type);
	return ret;
}

int recording_each_hybrid_pmu(const struct recording *recording,
			      int (*visit)(void *ctx, const char *name, const char *cpus),
			      void *ctx)
{
	struct bytes rest = recording->hybrid_topology;
	const char *name, *cpus;
	uint32_t count = 0;
	int ret = 0;

	take(&rest, &count, sizeof(count));
	while (!ret && count-- && take_string(&rest, &name) && take_string(&rest, &cpus))
		ret = visit(ctx, name, cpus);
	return ret;
}

bool recording_next_handover(struct bytes *records, struct handover *handover)
{
	struct task_record task;
	struct bytes body;
	uint32_t type;

	/* Either can be missing: an older perf notes only those on one PMU's CPUs. */
	while (take_record(records, &type, &body)) {
		if ((type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) &&
		    take(&body, &task, sizeof(task))) {
			*handover = (struct handover){ task.tid, task.time };
			return true;
		}
	}
	return false;
}
