/* SPDX-License-Identifier: MIT */
/* Small files, such as those of sysfs and procfs. Paths are printf formats; errors are -errno. */
#pragma once

#include "base/error.h"

#define FILE_MAX_BYTES (16 << 20)

/* Reads a whole file into a malloc'd string, less the space at its end. -EFBIG past the limit. */
printf_like(2) int file_read(char **text, const char *path_format, ...);

/* Reads a file that holds one number, decimal or 0x hexadecimal. */
printf_like(2) int file_read_u64(uint64_t *value, const char *path_format, ...);
