// SPDX-License-Identifier: MIT
#include "collect/perf/hotplug.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/perf_event.h"

#define KERNEL_UEVENTS 1
#define WORD(a, b, c, d) ((a) << 24 | (b) << 16 | (c) << 8 | (d))

/* Returns -1 where uevents are forbidden; hotplug is then noticed at the next collection. */
static int listen_for_uevents(int epoll_fd)
{
	struct sock_filter online_or_offline[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WORD('o', 'n', 'l', 'i'), 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WORD('o', 'f', 'f', 'l'), 1, 0),
		BPF_STMT(BPF_RET | BPF_K, 0),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(online_or_offline), online_or_offline };
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	autoclose int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
				  NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)) ||
	    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }))
		return -1;
	return take_fd(&fd);
}

/*
 * A suspend sends no uevent, but it shifts the wall clock against the monotonic one, which cancels
 * this timer. So does setting the clock, at the cost of one extra collection.
 */
static int listen_for_resume(int epoll_fd)
{
	const struct itimerspec never = { .it_value.tv_sec = INT64_MAX };
	autoclose int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);

	if (fd < 0 ||
	    timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL) ||
	    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }))
		return -1;
	return take_fd(&fd);
}

static void drain(int fd)
{
	uint64_t word;

	while (fd >= 0 && (read(fd, &word, sizeof(word)) >= 0 || errno == ENOBUFS))
		;
}

void hotplug_drain(struct hotplug *hotplug)
{
	drain(hotplug->uevent_fd);
	drain(hotplug->resume_fd);
}

void hotplug_mark_all_dead(struct hotplug *hotplug)
{
	for (size_t i = 0; i < hotplug->count; i++)
		close_fd(&hotplug->each[i].fd);
}

static uint64_t enabled_ns(const struct sentinel *sentinel)
{
	struct raw_count count;

	return read(sentinel->fd, &count, sizeof(count)) > 0 ? count.enabled_ns : 0;
}

/* Returns 1, or 0 if the CPU is offline, or an error. */
static int start(struct sentinel *sentinel, struct coretally_error *err)
{
	int fd = perf_open(NULL, &perf_dummy, -1, sentinel->cpu, -1, 0);

	sentinel->enabled_ns = 0;
	sentinel->checked_ns = clock_ns(CLOCK_MONOTONIC);
	if (fd < 0)
		return fd == -ENODEV ? 0 : perf_open_error(err, fd, "a perf event", sentinel->cpu);
	sentinel->fd = fd;
	return 1;
}

int hotplug_open(struct hotplug *hotplug, const struct cpuset *cpus, int epoll_fd,
		 struct coretally_error *err)
{
	hotplug->uevent_fd = listen_for_uevents(epoll_fd);
	hotplug->resume_fd = listen_for_resume(epoll_fd);
	cpuset_for_each(cpu, cpus) {
		struct sentinel *sentinel = array_push(hotplug->each, hotplug->count);
		int ret;

		if (sentinel)
			*sentinel = (struct sentinel){ .cpu = cpu, .fd = -1 };
		ret = sentinel ? start(sentinel, err) : error_no_memory(err);
		if (ret < 0) {
			hotplug_close(hotplug);
			return ret;
		}
	}
	return 0;
}

void hotplug_close(struct hotplug *hotplug)
{
	while (hotplug->count)
		close_fd(&hotplug->each[--hotplug->count].fd);
	free(take_ptr(hotplug->each));
	close_fd(&hotplug->uevent_fd);
	close_fd(&hotplug->resume_fd);
}

int hotplug_check_cpu(struct sentinel *sentinel, uint64_t *blind_ns, struct coretally_error *err)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), elapsed = now - sentinel->checked_ns, lived = 0;

	if (sentinel->fd >= 0) {
		uint64_t enabled = enabled_ns(sentinel);

		if (enabled_ns(sentinel) != enabled) {
			sentinel->enabled_ns = enabled;
			sentinel->checked_ns = now;
			return 0;
		}
		lived = enabled - sentinel->enabled_ns;
		close_fd(&sentinel->fd);
	}
	*blind_ns = elapsed > lived ? elapsed - lived : 0;
	return start(sentinel, err);
}
