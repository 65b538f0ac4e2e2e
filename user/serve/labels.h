/* SPDX-License-Identifier: MIT */
/* Prometheus labels, as the text between a sample's braces. */
#pragma once

/*
 * Each returns malloc'd text such as `a="1",b="2"`, or NULL when out of memory. Values may be any
 * bytes.
 */

/* Takes a name and a value in turn, until a NULL name. Leaves out those whose value is NULL. */
__attribute__((sentinel)) char *labels_of(const char *name, ...);

/* The path, and the systemd unit, container id and pod UID that can be read from it. */
char *labels_of_cgroup(const char *path);
