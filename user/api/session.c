// SPDX-License-Identifier: MIT
/* Opening and closing a session. */
#include "api/session.h"

#include "api/opts.h"
#include "base/cleanup.h"

extern const struct backend_ops perf_backend_ops __attribute__((weak));

static int choose_cpus(struct coretally_session *session, struct coretally_error *err)
{
	const struct machine *machine = session->machine;
	autofree char *online = NULL;
	struct cpuset usable;
	int ret;

	session->cpus = machine->possible;
	if (!session->opts.cpus)
		return 0;
	ret = cpuset_parse(session->opts.cpus, &session->cpus, err);
	if (ret)
		return ret;
	usable = session->cpus;
	cpuset_intersect(&usable, &machine->online);
	if (!cpuset_count(&usable))
		ret = error_input(err, "no CPU in the list '%.200s' is online", session->opts.cpus);
	cpuset_for_each(cpu, &session->cpus) {
		if (!cpuset_has(&machine->possible, cpu)) {
			ret = error_input(err, "bad CPU list: there is no CPU %d", cpu);
			break;
		}
	}
	online = ret ? cpuset_format(&machine->online) : NULL;
	return online ? error_hint(err, ret, "the online CPUs are %s", online) : ret;
}

struct cpuset session_cpus_of_type(const struct coretally_session *session, size_t type)
{
	struct cpuset cpus = session->machine->types[type].cpus;

	cpuset_intersect(&cpus, &session->cpus);
	cpuset_intersect(&cpus, &session->machine->online);
	return cpus;
}

static int open_backend(struct coretally_session *session, struct coretally_error *err)
{
	const struct backend_config config = {
		.opts = &session->opts,
		.machine = session->machine,
		.cpus = &session->cpus,
		.events = session->task_events,
		.schema = session->schema,
		.logger = &session->logger,
		.sink = &session->sink,
	};

	if (session->opts.backend != CORETALLY_BACKEND_PERF)
		return bpf_backend_ops.open(&session->backend, &config, err);
	if (!&perf_backend_ops)
		return error_set(err, EOPNOTSUPP, "this build has no perf backend");
	return perf_backend_ops.open(&session->backend, &config, err);
}

static int set_up(struct coretally_session *session, const struct coretally_session_opts *theirs,
		  struct coretally_error *err)
{
	struct coretally_session_opts *opts = &session->opts;
	int ret = opts_copy(opts, sizeof(*opts), theirs, err);

	if (ret)
		return ret;
	if ((unsigned int)opts->by > CORETALLY_BY_PART ||
	    (unsigned int)opts->scope > CORETALLY_SCOPE_TARGETS ||
	    (unsigned int)opts->backend > CORETALLY_BACKEND_PERF)
		return error_input(err, "the session's by, scope or backend is out of range");
	session->logger = (struct logger){ opts->log, opts->log_ctx };
	session->targets.value_size = sizeof(struct coretally_target);
	session_init_sink(session);
	ret = machine_open(&session->machine, NULL, opts->core_types, err);
	if (!ret)
		ret = choose_cpus(session, err);
	if (!ret)
		ret = session_resolve_events(session, err);
	if (ret)
		return ret;
	session->tally = tally_new(session->schema, opts->by);
	ret = session->tally ? open_backend(session, err) : error_no_memory(err);
	if (!ret)
		ret = session_check_events(session, err);
	if (!ret)
		ret = devices_open(&session->devices, &session->events, opts->skip_unsupported,
				   err);
	return ret;
}

int coretally_session_open(struct coretally_session **opened,
			   const struct coretally_session_opts *opts, struct coretally_error *err)
{
	struct coretally_session *session = calloc(1, sizeof(*session));
	int ret = session ? set_up(session, opts, err) : error_no_memory(err);

	if (ret) {
		coretally_session_close(session);
		return ret;
	}
	*opened = session;
	return 0;
}

void coretally_session_close(struct coretally_session *session)
{
	if (!session)
		return;
	if (session->backend)
		session->backend->ops->close(session->backend);
	session_free_targets(session);
	devices_close(&session->devices);
	tally_free(session->tally);
	schema_unref(session->schema);
	free(session->task_events);
	event_list_clear(&session->events);
	machine_free(session->machine);
	free(session);
}

enum coretally_backend coretally_session_backend(const struct coretally_session *session)
{
	return session->backend->ops->kind;
}

int coretally_session_fd(const struct coretally_session *session)
{
	return session->backend->fd;
}
