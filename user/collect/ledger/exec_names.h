/* SPDX-License-Identifier: MIT */
/*
 * Processes' executables and command lines: from their exec if we saw it, or else from procfs,
 * which also has the title that a living process gave itself.
 */
#pragma once

#include <coretally.h>

#include "collect/ledger/abi.h"
#include "collect/ledger/task_cache.h"

struct commands {
	struct census processes;
	bool want_exe, want_cmdline;
	size_t cmdline_bytes;
	bool can_ask_procfs;
};

void commands_init(struct commands *commands, const struct coretally_session_opts *opts);
void commands_note_exec(struct commands *commands, const struct exec_record *record);

/* Sets the owner's exe and cmdline. They last until the next call, record or sweep. */
void commands_describe(struct commands *commands, const struct kin *kin,
		       struct coretally_owner *owner);
