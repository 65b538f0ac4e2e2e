/* SPDX-License-Identifier: MIT */
/*
 * libbpf has one log callback for the whole process. Between these two calls, this thread's
 * messages go to @logger and other threads' go where the host sent them; then the host's is back.
 */
#pragma once

#include "base/log.h"

void libbpf_log_borrow(const struct logger *logger);
void libbpf_log_return(void);
