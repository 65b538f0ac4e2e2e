/* SPDX-License-Identifier: MIT */
/* JSON Lines, through Jansson. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A string from any bytes; null for NULL. */
json_t *json_text(const char *bytes);

/* Jansson's integers are signed, so the top half of the range becomes a real. */
json_t *json_u64(uint64_t value);

/* Prints @object on one line and releases it. NULL, as a failed json_pack() gives, is -ENOMEM. */
int json_print_line(FILE *out, json_t *object);
