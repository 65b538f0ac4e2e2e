// SPDX-License-Identifier: MIT
/* The fields that say whose row it is, for JSON and CSV alike. */
#include "view/lines.h"

static struct identity_field number(const char *name, uint64_t value)
{
	return (struct identity_field){ name, FIELD_NUMBER, value, NULL };
}

static struct identity_field text(const char *name, const char *value)
{
	return (struct identity_field){ name, FIELD_TEXT, 0, value };
}

static struct identity_field number_if(bool known, const char *name, uint64_t value)
{
	return (struct identity_field){ name, known ? FIELD_NUMBER : FIELD_ABSENT, value, NULL };
}

static struct identity_field user(const struct coretally_owner *owner)
{
	return number_if(owner->uid != (uid_t)-1, "uid", owner->uid);
}

static size_t task_fields(const struct lines *lines, const struct coretally_owner *owner,
			  struct identity_field *fields)
{
	bool is_thread = lines->summary->by != CORETALLY_BY_PROCESS;
	uint64_t end_ns = is_thread ? owner->thread_end_ns : owner->end_ns;
	size_t count = 0;

	fields[count++] = number("pid", (uint64_t)owner->pid);
	if (is_thread)
		fields[count++] = number("tid", (uint64_t)owner->tid);
	fields[count++] = number("ppid", (uint64_t)owner->ppid);
	fields[count++] = number("start_ns", is_thread ? owner->thread_start_ns : owner->start_ns);
	fields[count++] = number_if(end_ns, "end_ns", end_ns);
	fields[count++] = text("comm", is_thread ? owner->thread_comm : owner->comm);
	if (is_thread) {
		fields[count++] = text("process_comm", owner->comm);
		fields[count++] = number("process_start_ns", owner->start_ns);
	}
	fields[count++] = user(owner);
	fields[count++] = text("cgroup", owner->cgroup);
	fields[count++] = (struct identity_field){ "exited", FIELD_FLAG, end_ns != 0, NULL };
	if (lines->printer->exe)
		fields[count++] = text("exe", owner->exe);
	if (lines->printer->cmdline)
		fields[count++] = text("cmdline", owner->cmdline);
	return count;
}

size_t identity_fields(const struct lines *lines, const struct coretally_owner *owner,
		       struct identity_field *fields)
{
	switch (lines->summary->by) {
	case CORETALLY_BY_TYPE:
		return 0;
	case CORETALLY_BY_CPU:
		*fields = number("cpu", (uint64_t)owner->cpu);
		return 1;
	case CORETALLY_BY_CGROUP:
		*fields = text("cgroup", owner->cgroup);
		return 1;
	case CORETALLY_BY_USER:
		*fields = user(owner);
		return 1;
	case CORETALLY_BY_COMM:
		*fields = text("comm", owner->comm);
		return 1;
	default:
		return task_fields(lines, owner, fields);
	}
}
