// SPDX-License-Identifier: MIT
#include <math.h>

#include "events/formula.h"
#include "tests/fuzz/fuzz.h"

static int bind_by_length(struct formula *leaf, void *ctx __attribute__((unused)))
{
	formula_free(take_ptr(leaf->operands[0]));
	leaf->kind = FORMULA_EVENT;
	leaf->event = strlen(leaf->name);
	leaf->number = 1;
	return 0;
}

static struct coretally_count count_of(size_t event, const void *ctx __attribute__((unused)))
{
	return (struct coretally_count){ .status = (enum coretally_status)(event / 4 % 4),
					 .value = event - 1 };
}

static void fuzz_text(char *text)
{
	const struct metric_input input = { .count_of = count_of };
	struct coretally_error err;
	struct formula *formula;
	double value;

	if (formula_parse(text, &formula, &err))
		return;
	formula_bind(formula, bind_by_length, NULL);
	if (formula_evaluate(formula, &input, &value) <= CORETALLY_ESTIMATED)
		assert(!isnan(value));
	formula_free(formula);
}
