/* SPDX-License-Identifier: MIT */
/* Real-time priority for the thread that collects, which a saturated machine would run late. */
#pragma once

#include "base/log.h"

/*
 * Takes it for the calling thread, but not for its children, or warns once why it cannot. While
 * that thread hardly sleeps, it has the priority only half of the time.
 */
void priority_take(const struct logger *logger);

/* Back to normal, for work that can wait. */
void priority_give_up(void);
