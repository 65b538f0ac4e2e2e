/* SPDX-License-Identifier: MIT */
/*
 * Where the threads that answer HTTP meet the one that collects. They ask for a page and wait;
 * it never waits for them.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How late a collection may be before it has stalled. */
#define STALL_SECONDS 8

/* The text of one scrape, shared by all who asked for it. */
struct page {
	atomic_int references;
	char *text;
	size_t size;
};

struct request;

struct desk {
	int bell; /* an eventfd that turns readable when someone asks */
	_Atomic uint64_t healthy_until_ns;
	_Atomic uint64_t evictions; /* connections closed to make room for newer ones */
	/* private */
	pthread_mutex_t lock;
	struct request *requests;
	uint64_t round;
	bool closed;
};

int desk_init(struct desk *desk);
void desk_clear(struct desk *desk);

/* A page from a collection that begins after this call. NULL if that fails or has stalled. */
struct page *desk_ask(struct desk *desk);
bool desk_is_healthy(const struct desk *desk);

/* The collector calls this before it collects. Returns whether anyone waits. */
bool desk_begin_round(struct desk *desk);

/* Gives @page, which may be NULL, to those who asked before the round began. */
void desk_answer(struct desk *desk, struct page *page);

/* Turns away all who wait, now or later. */
void desk_close(struct desk *desk);

/* Takes a struct page, or NULL. */
void page_unref(void *pointer);
