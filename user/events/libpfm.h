/* SPDX-License-Identifier: MIT */
/* libpfm4's names: EVENT:UMASK:modifier=1, with or without MODEL:: before it. */
#pragma once

#include "events/source.h"

#ifdef NO_LIBPFM4
#define LIBPFM_BUILT_IN false
#else
#define LIBPFM_BUILT_IN true
#endif

/* NOT_FOUND also in a build without libpfm4. */
int libpfm_encode(struct request *request, const char *name);

/*
 * For a program that has one thread and no other use for libpfm4. By itself libpfm4 encodes only
 * for the CPU models that it detects, which leaves out a second Arm cluster and any other root.
 * After this call it starts with an environment variable, set for that moment, that lets all in.
 */
void libpfm_allow_all_models(void);
