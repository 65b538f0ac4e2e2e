// SPDX-License-Identifier: MIT
/* Makes a program that is older than coretally_snapshot_drop() name the causes of its drops. */
#include <coretally.h>
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>

const struct coretally_summary *
coretally_snapshot_summary(const struct coretally_snapshot *snapshot)
{
	typeof(&coretally_snapshot_summary) original = dlsym(RTLD_NEXT, __func__);
	const struct coretally_drop *drop;

	/* In the words that tests/support/drops.py looks for. */
	for (size_t i = 0; (drop = coretally_snapshot_drop(snapshot, i)); i++)
		warnx("dropped %" PRIu64 " (%s)", drop->count, drop->cause);
	return original(snapshot);
}
