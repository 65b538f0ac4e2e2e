// SPDX-License-Identifier: MIT
#include "events/formula.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth of a tree.

void formula_free(struct formula *formula)
{
	if (!formula)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(formula->operands); i++)
		formula_free(formula->operands[i]);
	free(formula->name);
	free(formula);
}

void formula_replace(struct formula *formula, struct formula *other)
{
	struct formula old = *formula;

	for (size_t i = 0; i < ARRAY_SIZE(old.operands); i++)
		if (old.operands[i] == other)
			old.operands[i] = NULL;
	*formula = *other;
	*other = old;
	formula_free(other);
}

int formula_bind(struct formula *formula, int (*bind)(struct formula *leaf, void *ctx), void *ctx)
{
	double condition;
	int ret = 0;

	if (formula->kind == FORMULA_NAME || formula->kind == FORMULA_CALL)
		return bind(formula, ctx);
	if (formula->kind == FORMULA_CHOICE) {
		ret = formula_bind(formula->operands[1], bind, ctx);
		if (ret)
			return ret;
		if (formula_evaluate(formula->operands[1], NULL, &condition) == CORETALLY_COUNTED) {
			formula_replace(formula, formula->operands[condition != 0 ? 0 : 2]);
			return formula_bind(formula, bind, ctx);
		}
		return formula_bind(formula->operands[0], bind, ctx) ?:
			       formula_bind(formula->operands[2], bind, ctx);
	}
	if (formula->kind < FORMULA_OPERATOR)
		return 0;
	ret = formula_bind(formula->operands[0], bind, ctx);
	ret = ret ?: formula_bind(formula->operands[1], bind, ctx);
	/* Intel caps a measured latency with the figure that it took before it could measure. */
	if (!ret && formula->kind == FORMULA_MIN && formula->operands[0]->kind == FORMULA_UNKNOWN)
		formula_replace(formula, formula->operands[1]);
	return ret;
}

const struct formula *formula_find(const struct formula *formula, enum formula_kind kind)
{
	const struct formula *found = formula->kind == kind ? formula : NULL;

	for (size_t i = 0; !found && i < ARRAY_SIZE(formula->operands) && formula->operands[i]; i++)
		found = formula_find(formula->operands[i], kind);
	return found;
}

void formula_renumber(struct formula *formula, const size_t *places)
{
	if (formula->kind == FORMULA_EVENT)
		formula->event = places[formula->event];
	for (size_t i = 0; i < ARRAY_SIZE(formula->operands) && formula->operands[i]; i++)
		formula_renumber(formula->operands[i], places);
}

static double calculate(const struct formula *formula, double a, double b)
{
	if (formula->kind == FORMULA_MIN)
		return fmin(a, b);
	if (formula->kind == FORMULA_MAX)
		return fmax(a, b);
	if (formula->kind == FORMULA_RATIO)
		return b != 0 ? a / b : 0;
	switch (formula->sign) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b != 0 ? a / b : NAN;
	case '%':
		return fmod(trunc(a), trunc(b));
	case '<':
		return a < b;
	case '>':
		return a > b;
	case '&':
		return a != 0 && b != 0;
	case '|':
		return a != 0 || b != 0;
	default:
		return (a != 0) != (b != 0);
	}
}

/* The statuses are declared from best to worst. */
static enum coretally_status worse(enum coretally_status a, enum coretally_status b)
{
	return a > b ? a : b;
}

static enum coretally_status evaluate_leaf(const struct formula *leaf,
					   const struct metric_input *input, double *value)
{
	struct coretally_count count = { .status = CORETALLY_COUNTED };

	if (!input || leaf->kind == FORMULA_NAME || leaf->kind == FORMULA_CALL)
		return CORETALLY_NOT_COUNTED;
	if (leaf->kind == FORMULA_EVENT)
		count = input->count_of(leaf->event, input->ctx);
	else
		count.value =
			leaf->kind == FORMULA_RUNTIME_NS ? input->runtime_ns : input->interval_ns;
	*value = (double)count.value * leaf->number;
	return count.status;
}

enum coretally_status formula_evaluate(const struct formula *formula,
				       const struct metric_input *input, double *value)
{
	enum coretally_status status;
	double a = 0, b = 0;

	if (formula->kind <= FORMULA_UNKNOWN) {
		*value = formula->number;
		return isnan(*value) ? CORETALLY_NOT_COUNTED : CORETALLY_COUNTED;
	}
	if (formula->kind < FORMULA_OPERATOR)
		return evaluate_leaf(formula, input, value);
	status = formula_evaluate(formula->operands[1], input, &b);
	if (formula->kind == FORMULA_CHOICE)
		return worse(status,
			     formula_evaluate(formula->operands[b != 0 ? 0 : 2], input, value));
	status = worse(status, formula_evaluate(formula->operands[0], input, &a));
	*value = calculate(formula, a, b);
	return isfinite(*value) ? status : worse(status, CORETALLY_NOT_COUNTED);
}

// NOLINTEND(misc-no-recursion)
