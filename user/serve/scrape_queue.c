// SPDX-License-Identifier: MIT
#include "serve/scrape_queue.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include "base/cleanup.h"
#include "base/clock.h"

/* A semaphore each, since waking through a condition variable can wait for a starved sleeper. */
struct request {
	struct request *next;
	uint64_t round;
	sem_t answered;
	struct page *page;
};

int desk_init(struct desk *desk)
{
	pthread_mutexattr_t inheriting;

	*desk = (struct desk){ .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	if (desk->bell < 0)
		return -errno;
	/* On a saturated machine, a holder that was preempted must not keep the collector out. */
	pthread_mutexattr_init(&inheriting);
	pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
	return -pthread_mutex_init(&desk->lock, &inheriting);
}

void desk_clear(struct desk *desk)
{
	close_fd(&desk->bell);
}

void page_unref(void *pointer)
{
	struct page *page = pointer;

	if (page && atomic_fetch_sub(&page->references, 1) == 1) {
		free(page->text);
		free(page);
	}
}

static bool join_queue(struct desk *desk, struct request *request)
{
	bool open;

	pthread_mutex_lock(&desk->lock);
	open = !desk->closed;
	if (open) {
		request->round = desk->round;
		request->next = desk->requests;
		desk->requests = request;
	}
	pthread_mutex_unlock(&desk->lock);
	return open;
}

static void leave_queue(struct desk *desk, struct request *request)
{
	struct request **link = &desk->requests;

	pthread_mutex_lock(&desk->lock);
	while (*link && *link != request)
		link = &(*link)->next;
	if (*link) {
		*link = request->next;
		desk->healthy_until_ns = 0;
	}
	pthread_mutex_unlock(&desk->lock);
}

struct page *desk_ask(struct desk *desk)
{
	struct timespec limit =
		timespec_from_ns(clock_ns(CLOCK_MONOTONIC) + STALL_SECONDS * NS_PER_SEC);
	struct request request = { 0 };

	sem_init(&request.answered, 0, 0);
	if (join_queue(desk, &request)) {
		eventfd_write(desk->bell, 1);
		if (TEMP_FAILURE_RETRY(sem_clockwait(&request.answered, CLOCK_MONOTONIC, &limit)))
			leave_queue(desk, &request);
	}
	sem_destroy(&request.answered);
	return request.page;
}

bool desk_is_healthy(const struct desk *desk)
{
	return clock_ns(CLOCK_MONOTONIC) < desk->healthy_until_ns;
}

bool desk_begin_round(struct desk *desk)
{
	eventfd_t rings;
	bool wanted;

	eventfd_read(desk->bell, &rings);
	pthread_mutex_lock(&desk->lock);
	desk->round++;
	wanted = desk->requests;
	pthread_mutex_unlock(&desk->lock);
	return wanted;
}

void desk_answer(struct desk *desk, struct page *page)
{
	pthread_mutex_lock(&desk->lock);
	for (struct request **link = &desk->requests; *link;) {
		struct request *request = *link;

		if (request->round == desk->round) {
			link = &request->next;
			continue;
		}
		*link = request->next;
		request->page = page;
		if (page)
			page->references++;
		sem_post(&request->answered);
	}
	pthread_mutex_unlock(&desk->lock);
}

void desk_close(struct desk *desk)
{
	pthread_mutex_lock(&desk->lock);
	desk->closed = true;
	desk->round++;
	pthread_mutex_unlock(&desk->lock);
	desk_answer(desk, NULL);
}
