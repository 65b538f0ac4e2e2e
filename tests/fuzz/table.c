// SPDX-License-Identifier: MIT
/* A table's entries, from JSON to terms. */
#include "events/vendor/table_file.h"
#include "tests/fuzz/fuzz.h"

static void fuzz_text(char *text)
{
	static char name[] = "uncore_cbox_0", path[] = "/dev/null";
	struct sheet sheet = { .path = strdup("table.json"), .text = strdup(text) };
	struct pmu pmu = { .name = name, .path = path };
	struct coretally_error err;
	int for_one_name = sheet_load(&sheet, "a.b", NULL, &err);

	/* An excerpt must never break a good table. */
	if (!sheet_load(&sheet, NULL, NULL, &err))
		assert(!for_one_name);
	for (size_t i = 0; i < sheet.nr_entries; i++) {
		autodefinition struct definition definition = {};
		struct term_list terms = {};

		pmu.is_core = !entry_fits(&sheet.entries[i], &pmu);
		if (!entry_define(&sheet.entries[i], &definition, &err) &&
		    syntax_parse_terms(definition.terms, &terms, &err))
			assert(entry_member(&sheet.entries[i], "Filter"));
		term_list_clear(&terms);
	}
	sheet_clear(&sheet);
}
