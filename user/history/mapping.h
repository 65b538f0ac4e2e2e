/* SPDX-License-Identifier: MIT */
/*
 * SQLite maps its log's index, once for all of a process's connections to a file. If that file is
 * cut or removed, all of them are stale, and it is mapped anew only after the last has closed.
 */
#pragma once

#include <stdbool.h>

/* For each connection to a file. While one is open, its thread must not block SIGBUS. */
void mapping_hold(void);
void mapping_release(void);

/* From now until the last release. Touching a part that was cut off does the same. */
void mapping_invalidate(void);
bool mapping_is_stale(void);
