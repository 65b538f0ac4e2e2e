// SPDX-License-Identifier: MIT
#include "check/check.h"

#include "cli/command.h"
#include "cli/options.h"

static const struct usage usage = {
	.synopsis = "check [OPTION]...",
	.about =
		"Runs a loop of known length on each core type, compares the counts with per-task\n"
		"perf events, checks the balance, and measures the cost of a switch. Exits with 1\n"
		"if anything is wrong. -e adds events, which must count while the loop runs.",
	.takes = TAKES_EVENTS | TAKES_TABLES | TAKES_CORE_TYPES | TAKES_JSON | TAKES_OUTPUT,
};

/* A check that cannot go on is a verdict too, and belongs in the bug report. */
static int add_error(struct verdict *verdict, struct coretally_error *err)
{
	struct finding finding = finding_about("run", NULL, -1);

	report_error(err);
	finding_conclude(&finding, OUTCOME_FAILED, "%s", err->message);
	return verdict_add(verdict, &finding, err);
}

static int check_and_print(struct options *options, FILE *out)
{
	const struct check_request request = {
		.events = options->events,
		.tables = options->tables,
		.core_types = (const char *const *)options->core_types.items,
		.log = report_log,
		.log_ctx = &options->verbose,
	};
	struct verdict verdict __attribute__((cleanup(verdict_clear))) = { 0 };
	struct coretally_error err;

	if (check_machine(&request, &verdict, &err) && (err.bad_input || add_error(&verdict, &err)))
		return report_error(&err);
	if ((options->format == FORMAT_JSON ? verdict_print_json : verdict_print)(&verdict, out)) {
		error_no_memory(&err);
		return report_error(&err);
	}
	if (report_output_status(out) || verdict_count(&verdict, OUTCOME_FAILED))
		return EXIT_FAILED;
	return EXIT_DONE;
}

static int run_check(int argc, char **argv)
{
	struct options options __attribute__((cleanup(options_clear))) = { 0 };
	int status = options_parse(&options, &usage, NULL, argc, argv);
	struct coretally_error err;
	FILE *out;

	if (status != OPTIONS_PARSED)
		return status;
	if (options_open_output(&options, &out, &err))
		return report_error(&err);
	status = check_and_print(&options, out);
	if (out != stdout)
		fclose(out);
	return status;
}

const struct command check_command = {
	.name = "check",
	.summary = "prove on this machine that the counts are right, and price a switch",
	.run = run_check,
};
