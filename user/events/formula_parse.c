// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "events/formula.h"
#include "events/source.h"

// NOLINTBEGIN(misc-no-recursion): FORMULA_MAX_DEPTH bounds it.

/* Parsing goes on past the first error only to unwind. */
struct parser {
	const char *text, *at;
	int nesting, error;
	struct coretally_error *err;
};

static const char too_deep[] = "the formula is nested deeper than the limit of 200";

static struct formula *parse_choice(struct parser *parser);

static struct formula *fail(struct parser *parser, const char *why)
{
	if (!parser->error)
		parser->error =
			syntax_point_at(parser->err, error_set(parser->err, EINVAL, "%s", why),
					parser->text, (size_t)(parser->at - parser->text));
	return NULL;
}

static struct formula *node(struct parser *parser, struct formula value)
{
	struct formula *formula = malloc(sizeof(*formula));

	for (size_t i = 0; i < ARRAY_SIZE(value.operands); i++)
		if (value.operands[i] && value.operands[i]->depth >= value.depth)
			value.depth = value.operands[i]->depth + 1;
	if (value.depth > FORMULA_MAX_DEPTH)
		fail(parser, too_deep);
	if (formula)
		return memcpy(formula, &value, sizeof(value));
	parser->error = error_no_memory(parser->err);
	for (size_t i = 0; i < ARRAY_SIZE(value.operands); i++)
		formula_free(value.operands[i]);
	free(value.name);
	return NULL;
}

static bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_.:@?#\\", c));
}

static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n");
	if (parser->error)
		return '\0';
	return *parser->at;
}

static bool accept(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	if (!peek(parser) || strncmp(parser->at, token, length) != 0 ||
	    (is_name_char(*token) && is_name_char(parser->at[length])))
		return false;
	parser->at += length;
	return true;
}

static void expect(struct parser *parser, const char *token, const char *why)
{
	if (!accept(parser, token))
		fail(parser, why);
}

/* Between the two "@" of an event, the tables do not escape every sign of its terms. */
static const char *end_of_name(const char *at)
{
	bool in_terms = false;

	for (; is_name_char(*at) || (in_terms && *at && strchr("=,-", *at)); at++) {
		in_terms ^= *at == '@';
		at += *at == '\\' && at[1];
	}
	return at;
}

static struct formula *parse_name(struct parser *parser)
{
	const char *end;
	char *name, *out;

	if (!is_name_char(peek(parser)))
		return fail(parser, "expected a number, a name or '('");
	end = end_of_name(parser->at);
	out = name = calloc((size_t)(end - parser->at) + 1, 1);
	if (!name) {
		parser->error = error_no_memory(parser->err);
		return NULL;
	}
	for (; parser->at < end; parser->at++)
		if (*parser->at != '\\')
			*out++ = (char)(*parser->at == '@' ? '/' : *parser->at);
	return node(parser, (struct formula){ .kind = FORMULA_NAME, .name = name });
}

static struct formula *parse_call(struct parser *parser, struct formula *call)
{
	call->kind = !strcmp(call->name, "min")	    ? FORMULA_MIN :
		     !strcmp(call->name, "max")	    ? FORMULA_MAX :
		     !strcmp(call->name, "d_ratio") ? FORMULA_RATIO :
						      FORMULA_CALL;
	if (call->kind == FORMULA_CALL) {
		call->operands[0] = parse_name(parser);
	} else {
		call->operands[0] = parse_choice(parser);
		expect(parser, ",", "expected a comma");
		call->operands[1] = parse_choice(parser);
	}
	expect(parser, ")", "expected ')'");
	return call;
}

static struct formula *parse_operand(struct parser *parser)
{
	struct formula *formula;

	if (accept(parser, "(")) {
		formula = parse_choice(parser);
		expect(parser, ")", "expected ')'");
		return formula;
	}
	if (accept(parser, "NaN"))
		return node(parser, (struct formula){ .number = NAN });
	if (isdigit((unsigned char)peek(parser)) || peek(parser) == '.') {
		const char *end;
		double number = number_parse_real(parser->at, &end);

		if (end > parser->at && !is_name_char(*end)) {
			parser->at = end;
			return node(parser, (struct formula){ .number = number });
		}
	}
	formula = parse_name(parser);
	if (formula && accept(parser, "(")) {
		autofree struct formula *call = parse_call(parser, formula);

		return node(parser, *call);
	}
	return formula;
}

static struct formula *combine(struct parser *parser, char sign, struct formula *left,
			       struct formula *right)
{
	return node(parser, (struct formula){ .kind = FORMULA_OPERATOR,
					      .sign = sign,
					      .operands = { left, right } });
}

static struct formula *parse_signed(struct parser *parser)
{
	bool is_negative = false;
	struct formula *formula;

	while (accept(parser, "-"))
		is_negative = !is_negative;
	formula = parse_operand(parser);
	return is_negative ? combine(parser, '-', node(parser, (struct formula){}), formula) :
			     formula;
}

static struct formula *parse_operators(struct parser *parser, size_t level)
{
	static const char *const loosest_first[] = { "|", "^", "&", "<>", "+-", "*/%" };
	struct formula *left;

	if (level == ARRAY_SIZE(loosest_first))
		return parse_signed(parser);
	left = parse_operators(parser, level + 1);
	while (peek(parser) && strchr(loosest_first[level], *parser->at)) {
		char sign = *parser->at++;

		left = combine(parser, sign, left, parse_operators(parser, level + 1));
	}
	return left;
}

static struct formula *parse_choice(struct parser *parser)
{
	struct formula choice = { .kind = FORMULA_CHOICE };
	struct formula *formula;

	if (parser->nesting == FORMULA_MAX_DEPTH)
		return fail(parser, too_deep);
	parser->nesting++;
	formula = parse_operators(parser, 0);
	if (accept(parser, "if")) {
		choice.operands[0] = formula;
		choice.operands[1] = parse_operators(parser, 0);
		expect(parser, "else", "expected 'else'");
		choice.operands[2] = parse_choice(parser);
		formula = node(parser, choice);
	}
	parser->nesting--;
	return formula;
}

// NOLINTEND(misc-no-recursion)

int formula_parse(const char *text, struct formula **formula, struct coretally_error *err)
{
	struct parser parser = { .text = text, .at = text, .err = err };
	struct formula *parsed;

	if (strlen(text) > FORMULA_MAX_BYTES)
		return error_set(err, EINVAL, "the formula is longer than the limit of %d bytes",
				 FORMULA_MAX_BYTES);
	parsed = parse_choice(&parser);
	if (peek(&parser))
		fail(&parser, "expected an operator");
	if (parser.error)
		formula_free(parsed);
	else
		*formula = parsed;
	return parser.error;
}
