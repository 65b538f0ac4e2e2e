/* SPDX-License-Identifier: MIT */
/* The catalogue of the machine that the options describe. */
#pragma once

#include "options/options.h"

int catalog_from_options(struct coretally_catalog **catalog, struct options *options,
			 struct coretally_error *err);
