/* SPDX-License-Identifier: MIT */
/* The formulas of metrics, in the language of perf's MetricExpr. */
#pragma once

#include "events/metric.h"

#define FORMULA_MAX_BYTES 16384
#define FORMULA_MAX_DEPTH 200 /* of a formula's tree */

enum formula_kind {
	FORMULA_NUMBER,
	FORMULA_UNKNOWN, /* has no value here: 0 in a condition, and min(it, x) is x */
	FORMULA_NAME,	 /* of an event, a metric or a #constant: not yet bound */
	FORMULA_CALL,	 /* name(name), which binding makes a number */
	FORMULA_EVENT,
	FORMULA_RUNTIME_NS,
	FORMULA_INTERVAL_NS,
	FORMULA_OPERATOR, /* one of + - * / % < > & | ^ */
	FORMULA_MIN,
	FORMULA_MAX,
	FORMULA_RATIO,
	FORMULA_CHOICE, /* operands[0] if operands[1] else operands[2] */
};

struct formula {
	enum formula_kind kind;
	char sign;
	int depth;
	double number; /* or what to multiply an event or a time by */
	size_t event;
	char *name; /* with escapes undone, and "/" for "@" */
	struct formula *operands[3];
};

int formula_parse(const char *text, struct formula **formula, struct coretally_error *err);
void formula_free(struct formula *formula);

/*
 * Has @bind turn each NAME and CALL, in place, into something that can be evaluated. A branch
 * that a constant condition rules out is dropped unbound.
 */
int formula_bind(struct formula *formula, int (*bind)(struct formula *leaf, void *ctx), void *ctx);

/* Makes @formula what @other is, and frees what is left of both. @other may be its operand. */
void formula_replace(struct formula *formula, struct formula *other);

/* The first node of @kind, or NULL. */
const struct formula *formula_find(const struct formula *formula, enum formula_kind kind);

/* Makes each event @places[event]. */
void formula_renumber(struct formula *formula, const size_t *places);

/* With no @input, only a formula of constants is COUNTED. */
enum coretally_status formula_evaluate(const struct formula *formula,
				       const struct metric_input *input, double *value);
