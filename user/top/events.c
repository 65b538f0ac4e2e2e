// SPDX-License-Identifier: MIT
#include "top/events.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "api/default_events.h"
#include "base/cleanup.h"
#include "base/cpuset.h"
#include "base/error.h"
#include "collect/perf_event.h"

static int try_open(const struct coretally_encoding *encoding, void *unused)
{
	union event_attr attr = { 0 };
	autoclose int fd = -1;
	struct cpuset cpus;

	(void)unused;
	if (cpuset_parse(encoding->cpus, &cpus, NULL))
		return 0;
	memcpy(&attr, encoding->attr, MIN(sizeof(attr), encoding->attr->size));
	fd = perf_open(&attr, -1, cpuset_next(&cpus, -1), -1, 0);
	return fd >= 0;
}

static bool opens(struct coretally_catalog *catalog, const char *name)
{
	return coretally_catalog_encode(catalog, name, try_open, NULL, NULL) > 0;
}

static int is_named(const struct coretally_encoding *encoding, void *name)
{
	return strcasecmp(encoding->event, name) == 0;
}

static int is_named_with_modifiers(const struct coretally_encoding *encoding, void *name)
{
	size_t length = strcspn(encoding->event, ":");

	return length == strlen(name) && strncasecmp(encoding->event, name, length) == 0;
}

static bool lists(struct coretally_catalog *catalog, const char *events, const char *name,
		  coretally_encoding_fn matches)
{
	return events && coretally_catalog_encode(catalog, events, matches, (void *)name, NULL) > 0;
}

/* At the end, so that a mistake in the user's part keeps its column. */
static int add(struct coretally_catalog *catalog, char **events, const char *name)
{
	char *longer;

	if (lists(catalog, *events, name, is_named) || !opens(catalog, name))
		return 0;
	if (asprintf(&longer, "%s%s%s", *events ? *events : "", *events ? "," : "", name) < 0)
		return -ENOMEM;
	free(*events);
	*events = longer;
	return 0;
}

/* The default set has IPC and GHz, but nothing can be added to it without spelling it out. */
static int complete_default(struct coretally_catalog *catalog, char **events)
{
	if (!opens(catalog, POWER_EVENT) || !opens(catalog, "cycles"))
		return 0;
	*events = strdup(DEFAULT_EVENTS_AND_ENERGY);
	return *events ? 0 : -ENOMEM;
}

static int complete(struct coretally_catalog *catalog, char **events)
{
	int ret = 0;

	if (!lists(catalog, *events, "cycles", is_named_with_modifiers) ||
	    !lists(catalog, *events, "instructions", is_named_with_modifiers))
		ret = add(catalog, events, "cycles") ?: add(catalog, events, "instructions");
	return ret ?: add(catalog, events, POWER_EVENT);
}

int top_complete_events(char **events, bool by_default,
			const struct coretally_catalog_opts *machine, struct coretally_error *err)
{
	struct coretally_catalog *catalog;
	int ret = coretally_catalog_open(&catalog, machine, err);

	if (ret)
		return ret;
	ret = by_default ? complete_default(catalog, events) : complete(catalog, events);
	coretally_catalog_close(catalog);
	return ret ? error_no_memory(err) : 0;
}
