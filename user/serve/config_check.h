/* SPDX-License-Identifier: MIT */
/* What --check-config finds out about a configuration that has loaded. It changes nothing. */
#pragma once

#include "base/log.h"
#include "serve/config.h"

/* Whether this machine has the address, and can have the state folder and the socket. */
int config_check_places(const struct config *config, struct coretally_error *err);

/* Logs the lines that are allowed, but do not do what they seem to. */
void config_warn(const struct config *config, const struct logger *logger);
