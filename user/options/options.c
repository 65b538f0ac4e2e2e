// SPDX-License-Identifier: MIT
#include "options/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "options/messages.h"
#include "options/shared_options.h"

#define MAX_OPTIONS 96
#define FIRST_LONG_CODE 256

/* One command's options, its own first, in the forms that getopt wants. */
struct parser {
	const struct option_spec *specs[MAX_OPTIONS];
	int shared_id[MAX_OPTIONS];
	const char *values[MAX_OPTIONS]; /* the latest that each was given */
	struct option longs[MAX_OPTIONS + 1];
	char letters[2 * MAX_OPTIONS + 3];
	int count;
};

static int argument_kind(const struct option_spec *spec)
{
	if (!spec->argument)
		return no_argument;
	return *spec->argument == '[' ? optional_argument : required_argument;
}

static void add_spec(struct parser *parser, const struct option_spec *spec, int shared_id)
{
	int index = parser->count;
	char *end = strchr(parser->letters, '\0');

	if (index == MAX_OPTIONS)
		abort();
	parser->count++;
	parser->specs[index] = spec;
	parser->shared_id[index] = shared_id;
	parser->longs[index] =
		(struct option){ spec->name, argument_kind(spec), NULL,
				 spec->letter ? spec->letter : FIRST_LONG_CODE + index };
	if (spec->letter) {
		end[0] = spec->letter;
		end[1] = spec->argument ? ':' : '\0';
	}
}

static void build_parser(struct parser *parser, const struct usage *usage)
{
	/* "+" stops at the command's first word, so that its options stay its own. */
	snprintf(parser->letters, sizeof(parser->letters),
		 "%s:", usage->takes & TAKES_COMMAND ? "+" : "");
	for (const struct option_spec *spec = usage->own; spec && spec->name; spec++)
		add_spec(parser, spec, -1);
	for (int i = 0; shared_options[i].spec.name; i++)
		if (!shared_options[i].flag || (usage->takes & shared_options[i].flag))
			add_spec(parser, &shared_options[i].spec, i);
}

static int print_help(const struct parser *parser, const struct usage *usage)
{
	const int help_column = 30;

	printf("usage: coretally %s\n\n%s\n\n", usage->synopsis, usage->about);
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = parser->specs[i];
		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

		width += printf("--%s %s", spec->name, spec->argument ? spec->argument : "");
		printf("%*s%s\n", width < help_column ? help_column - width : 1, "",
		       option_help_for(usage, spec));
	}
	return report_output_status(stdout);
}

static int refuse(const char *command, const char *problem, const char *word)
{
	struct coretally_error err;

	error_hint(&err, error_input(&err, "%s: %s '%.100s'", command, problem, word),
		   "'coretally %s --help' lists what it takes", command);
	return report_error(&err);
}

static int refuse_option(char **argv, int code)
{
	const char letter[] = { '-', (char)optopt, '\0' }, *word = argv[optind - 1];
	bool is_long = !optopt || optopt >= FIRST_LONG_CODE || strncmp(word, "--", 2) == 0;

	return refuse(argv[0], code == ':' ? "a value is missing after" : "unknown option",
		      is_long ? word : letter);
}

static bool is_among(const char *name, const char *const *names)
{
	while (names && *names && strcmp(*names, name) != 0)
		names++;
	return names && *names;
}

/* Scripts override an option by giving it again, so that stays possible, but never silently. */
static int check_repeat(struct parser *parser, int index, const struct usage *usage,
			const char *value, struct coretally_error *err)
{
	const char *name = parser->specs[index]->name, *earlier = parser->values[index];

	parser->values[index] = value;
	if (!earlier || strcmp(earlier, value) == 0 || is_among(name, usage->lists) ||
	    shared_option_is_list(parser->shared_id[index]))
		return 0;
	if (is_among(name, usage->sources))
		return error_hint(err,
				  error_input(err, "--%s is given twice: '%.300s' and '%.300s'",
					      name, earlier, value),
				  "only one can be read at a time: run the command once for each");
	report_note("--%s is given twice: '%s' replaces '%s'", name, value, earlier);
	return 0;
}

int options_parse(struct options *options, const struct usage *usage, void *ctx, int argc,
		  char **argv)
{
	struct coretally_error err;
	struct parser parser = { 0 };
	int code;

	*options = (struct options){ .by = CORETALLY_BY_PROCESS };
	build_parser(&parser, usage);
	optind = 0;
	while ((code = getopt_long(argc, argv, parser.letters, parser.longs, NULL)) != -1) {
		int i = 0;

		while (i < parser.count && parser.longs[i].val != code)
			i++;
		if (i == parser.count)
			return refuse_option(argv, code);
		if (code == 'h')
			return print_help(&parser, usage);
		/* getopt takes an optional value only after "=". */
		if (parser.longs[i].has_arg == optional_argument && !optarg && optind < argc &&
		    *argv[optind] != '-')
			optarg = argv[optind++];
		if (check_repeat(&parser, i, usage, optarg ? optarg : "", &err))
			return report_error(&err);
		if (parser.specs[i]->apply ?
			    parser.specs[i]->apply(ctx, optarg, &err) :
			    shared_option_apply(options, usage, parser.shared_id[i],
						optarg ? optarg : "", &err))
			return report_error(&err);
	}
	if (optind < argc && !(usage->takes & (TAKES_COMMAND | TAKES_OPERANDS)))
		return refuse(argv[0], "unexpected word", argv[optind]);
	options->operands = optind < argc ? argv + optind : NULL;
	return OPTIONS_PARSED;
}

void options_clear(struct options *options)
{
	free(options->events);
	free(options->metrics);
	free(options->cpus);
	free(options->pids.ids);
	free(options->tids.ids);
	string_list_clear(&options->core_types);
	string_list_clear(&options->cgroups);
	*options = (struct options){ 0 };
}

int options_open_output(const struct options *options, FILE **out, struct coretally_error *err)
{
	return option_open_file("-o", options->output ? options->output : "-", out, err);
}
