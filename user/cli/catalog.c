// SPDX-License-Identifier: MIT
#include "cli/catalog.h"

#include "options/messages.h"

int catalog_from_options(struct coretally_catalog **catalog, struct options *options,
			 struct coretally_error *err)
{
	const struct coretally_catalog_opts opts = {
		.sz = sizeof(opts),
		.root = options->root,
		.tables = options->tables,
		.core_types = (const char *const *)options->core_types.items,
		.log = report_log,
		.log_ctx = &options->verbose,
	};

	return coretally_catalog_open(catalog, &opts, err);
}
