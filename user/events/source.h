/* SPDX-License-Identifier: MIT */
/* What the resolver and its sources of names share. Private to events/. */
#pragma once

#include "base/folder.h"
#include "base/number.h"
#include "base/table.h"
#include "base/text.h"
#include "events/field.h"
#include "events/resolver.h"
#include "events/syntax.h"

struct vendor;

struct resolver {
	const struct machine *machine;
	const struct logger *logger;
	char *tables;
	struct table fields;   /* struct field, by the path of its file */
	struct vendor *vendor; /* NULL until a name needs the tables */
	bool allows_machine_metrics;
};

/* A source returns this, with no error set, for a name that it does not know. */
#define NOT_FOUND 1

/* One event on its way from text to encodings. */
struct request {
	struct resolver *resolver;
	const struct term_list *terms; /* as typed */
	const struct term *name_term;  /* the one among them that names the event, or NULL */
	struct event *event;
	size_t offset; /* where in the text to point if it fails */
	struct coretally_error *err;
};

/* What sysfs or a vendor table says that a name means on one PMU. */
struct definition {
	const char *source;
	char *terms, *origin, *unit;
	double scale;
	bool is_snapshot, per_package;
};

/* pmus.c: those that the machine lacks have stand-ins, so that opening them can say why not. */
size_t core_pmu_count(const struct machine *machine);
const struct pmu *core_pmu_at(const struct machine *machine, size_t index);
const struct pmu *software_pmu(const struct machine *machine);
const struct pmu *tracepoint_pmu(const struct machine *machine);

/* By name or glob, with or without "uncore_" before and a unit's number after. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);

/* A PMU's folder @which. One that is missing reads as empty. */
int folder_read_pmu(struct folder *folder, const struct pmu *pmu, const char *which,
		    struct coretally_error *err);

/* encode.c */
void definition_clear(struct definition *definition);
#define autodefinition __attribute__((cleanup(definition_clear)))

/* Adds an encoding with its type and size set. NULL when out of memory. */
struct encoding *encoding_add(struct event *event, const struct pmu *pmu, const char *source,
			      const char *origin);

/* Adds the encoding of @definition, which may be NULL, and then of the typed terms. */
int encode_terms(struct request *request, const struct pmu *pmu,
		 const struct definition *definition);

/* Whether @term sets no field: name=, percore, or one that only sampling heeds. */
bool term_is_remark(const struct term *term);

/* Whether @name is rNNNN, and its value. */
bool raw_parse(const char *name, uint64_t *config);

/* generic.c */
struct generic {
	uint32_t type;
	uint64_t config;
};

bool generic_find(const char *name, struct generic *generic);
bool tool_event_exists(const char *name);

/* Adds it on every PMU that can count it, or on @only that one. */
int generic_encode(struct request *request, struct generic generic, const struct pmu *only);

/* sysfs_format.c and sysfs.c */
int sysfs_find_field(struct resolver *resolver, const struct pmu *pmu, const char *name,
		     struct field *field, struct coretally_error *err);
int sysfs_find_alias(const struct pmu *pmu, const char *name, struct definition *definition,
		     struct coretally_error *err);

/* lookup.c: from one spec to the encodings of request->event. */
int lookup_spec(struct request *request, const struct spec *spec);
