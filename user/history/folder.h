/* SPDX-License-Identifier: MIT */
/* The state folder: private, and used by one serve at a time. */
#pragma once

#include "base/error.h"

/* Makes the folder if need be, and returns a descriptor that holds it. -EBUSY if another does. */
int state_folder_claim(const char *path, struct coretally_error *err);

/* Makes the folders above @path that are missing, open to all whatever the umask. */
void make_parent_folders(const char *path);
