// SPDX-License-Identifier: MIT
/* Puts a configuration together: the defaults, then the file, then flags. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "ipc/client.h"
#include "ipc/wire.h"
#include "serve/config.h"

#define MAX_STATE_BYTES 400 /* so that messages have room for it */

/* What no parser of a single value can tell. */
static int check(const struct config *config, struct coretally_error *err)
{
	struct sockaddr_un address;
	struct stat folder;

	if (config->history.retention_ns < config->history.write_period_ns) {
		error_input(err, "retention must be at least as long as interval");
		return config_blame(config, "retention", err);
	}
	if (config->state && strlen(config->state) > MAX_STATE_BYTES) {
		error_input(err, "the state folder's path takes at most %d bytes", MAX_STATE_BYTES);
		return config_blame(config, "state", err);
	}
	/* Tables are read only for a name that needs them, which may be many reloads away. */
	if (config->tables &&
	    (stat(config->tables, &folder) ? errno != EACCES : !S_ISDIR(folder.st_mode))) {
		error_hint(err, error_input(err, "there is no folder '%.300s'", config->tables),
			   "coretally-fetch-tables gets the vendors' tables");
		return config_blame(config, "tables", err);
	}
	if (config->socket && wire_address(config->socket, &address, err))
		return config_blame(config, "socket", err);
	return 0;
}

static int fill(struct config *config, const struct config_source *source,
		struct coretally_error *err)
{
	int ret;

	*config = (struct config){
		.realtime = true,
		.listen = strdup(CONFIG_DEFAULT_LISTEN),
		.cgroup_depth = 4,
		.max_series = 10000,
		.expire_ns = 5 * NS_PER_MINUTE,
		.state = strdup(HISTORY_DEFAULT_FOLDER),
		.socket = strdup(LOCAL_DEFAULT_SOCKET),
		.history = HISTORY_DEFAULTS,
		.path = strdup(source->path ?: CONFIG_DEFAULT_PATH),
	};
	if (!config->listen || !config->state || !config->socket || !config->path)
		return error_no_memory(err);
	ret = config_read_file(config, err);
	if (ret == -ENOENT && !source->path)
		ret = 0;
	for (char *const *flag = source->flags; !ret && flag && *flag; flag++)
		ret = config_set_flag(config, *flag, err);
	return ret ?: check(config, err);
}

int config_load(struct config **loaded, const struct config_source *source,
		struct coretally_error *err)
{
	struct config *config = malloc(sizeof(*config));
	int ret = config ? fill(config, source, err) : error_no_memory(err);

	if (ret)
		config_free(config);
	else
		*loaded = config;
	return ret;
}
