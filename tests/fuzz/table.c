// SPDX-License-Identifier: MIT
/* A table's entries, from JSON to terms. */
#include "events/vendor/table_file.h"
#include "tests/fuzz/fuzz.h"

static void fuzz_text(char *text)
{
	static char name[] = "uncore_cbox_0", path[] = "/dev/null";
	struct table_file file = { .path = strdup("table.json"), .text = strdup(text) };
	struct pmu pmu = { .name = name, .path = path };
	struct coretally_error err;
	int for_one_name = table_file_load(&file, "a.b", NULL, &err);

	/* An excerpt must never break a good table. */
	if (!table_file_load(&file, NULL, NULL, &err))
		assert(!for_one_name);
	for (size_t i = 0; i < file.nr_entries; i++) {
		autodefinition struct definition definition = {};
		struct term_list terms = {};

		pmu.is_core = !entry_fits(&file.entries[i], &pmu);
		if (!entry_define(&file.entries[i], &definition, &err) &&
		    syntax_parse_terms(definition.terms, &terms, &err))
			assert(entry_member(&file.entries[i], "Filter"));
		term_list_clear(&terms);
	}
	table_file_clear(&file);
}
