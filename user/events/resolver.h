/* SPDX-License-Identifier: MIT */
/* From names in perf's syntax to events. One resolver serves every command and the library. */
#pragma once

#include "base/log.h"
#include "events/event.h"

struct resolver;

/* Reads nothing until a name needs it. @machine and @logger outlive it; @tables may be NULL. */
int resolver_open(struct resolver **resolver, const struct machine *machine, const char *tables,
		  const struct logger *logger, struct coretally_error *err);
void resolver_free(struct resolver *resolver);

/* Says that the whole machine is counted, so that metrics may take the events of devices. */
void resolver_allow_machine_metrics(struct resolver *resolver);

/* Appends all of @text's events to @list, or none. They need the machine, not the resolver. */
int resolver_parse(struct resolver *resolver, const char *text, struct event_list *list,
		   struct coretally_error *err);
