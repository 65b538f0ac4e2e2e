/* SPDX-License-Identifier: MIT */
/* The readiness protocol of systemd. */
#pragma once

/* Sends a state such as "READY=1", if a service manager listens. Returns 0 or a negative errno. */
int notify_manager(const char *state);
