// SPDX-License-Identifier: MIT
/* The sources of names that are not built yet know none. */
#include "events/libpfm.h"
#include "events/metric_set.h"
#include "events/suggest.h"
#include "events/vendor/vendor.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

void vendor_free(struct vendor *vendor)
{
}
int vendor_find_event(struct resolver *resolver, const struct pmu *pmu, const char *name,
		      struct definition *definition, struct coretally_error *err)
{
	return NOT_FOUND;
}
int libpfm_encode(struct request *request, const char *name)
{
	return NOT_FOUND;
}
int refuse_event(struct resolver *resolver, const char *name, const struct pmu *pmu,
		 struct coretally_error *err)
{
	return error_input(err, "unknown event '%s'", name);
}
int refuse_pmu(struct resolver *resolver, const char *name, struct coretally_error *err)
{
	return error_input(err, "unknown PMU '%s'", name);
}
int refuse_colon_name(struct request *request, const char *name)
{
	return error_input(request->err, "unknown event '%s'", name);
}
int vendor_add_metrics(struct metric_set *set, struct resolver *resolver, const char *names,
		       struct event_list *events, struct coretally_error *err)
{
	return error_input(err, "unknown metric '%s'", names);
}
