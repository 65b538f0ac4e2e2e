// SPDX-License-Identifier: MIT
/* The two commonest sessions, each in one call. */
#include <coretally.h>

static int start(struct coretally_session **session, const struct coretally_session_opts *opts,
		 const struct coretally_target_opts *target, struct coretally_error *err)
{
	struct coretally_session *opened = NULL;
	int ret = coretally_session_open(&opened, opts, err);

	if (!ret && target)
		ret = coretally_session_add_target(opened, target, NULL, err);
	if (!ret)
		ret = coretally_session_enable(opened, err);
	if (ret)
		coretally_session_close(opened);
	else
		*session = opened;
	return ret;
}

int coretally_session_start_cpus(struct coretally_session **session, const char *events,
				 const char *cpus, struct coretally_error *err)
{
	/* A CPU's total needs no work at each switch, which is all that BPF would add. */
	const struct coretally_session_opts opts = { .sz = sizeof(opts),
						     .events = events,
						     .cpus = cpus,
						     .backend = CORETALLY_BACKEND_PERF };

	return start(session, &opts, NULL, err);
}

int coretally_session_start_process(struct coretally_session **session, const char *events,
				    pid_t pid, struct coretally_error *err)
{
	const struct coretally_session_opts opts = { .sz = sizeof(opts),
						     .events = events,
						     .scope = CORETALLY_SCOPE_TARGETS };
	const struct coretally_target_opts target = {
		.sz = sizeof(target),
		.kind = pid ? CORETALLY_TARGET_PID : CORETALLY_TARGET_SELF,
		.id = pid,
		.descendants = true,
	};

	return start(session, &opts, &target, err);
}
