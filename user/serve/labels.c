// SPDX-License-Identifier: MIT
#include "serve/labels.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define UUID_LENGTH 36
#define STATIC_POD_ID_LENGTH 32

static bool print_label(FILE *out, const char *name, const char *bytes)
{
	autofree char *text = text_utf8(bytes);

	if (!text)
		return false;
	fprintf(out, "%s%s=\"", ftell(out) ? "," : "", name);
	for (const char *c = text; *c; c++) {
		if (strchr("\\\"\n", *c))
			fputc('\\', out);
		fputc(*c == '\n' ? 'n' : *c, out);
	}
	return fputc('"', out) != EOF;
}

char *labels_of(const char *name, ...)
{
	autofree char *text = NULL;
	bool whole = true;
	va_list args;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	va_start(args, name);
	for (; name && whole; name = va_arg(args, const char *)) {
		const char *value = va_arg(args, const char *);

		whole = !value || print_label(out, name, value);
	}
	va_end(args);
	return fclose(out) == 0 && whole ? take_ptr(text) : NULL;
}

/* Slices only hold units, so they do not count. */
static bool is_unit(const char *name)
{
	static const char *const suffixes[] = { ".service", ".scope", ".socket", ".mount",
						".swap" };
	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && dot > name && i < ARRAY_SIZE(suffixes); i++)
		if (strcmp(dot, suffixes[i]) == 0)
			return true;
	return false;
}

/* "ID" from cgroupfs drivers; "docker-ID.scope", "crio-ID" or "x.slice:cri-containerd:ID". */
static void find_container(const char *name, char id[CONTAINER_ID_LENGTH + 1])
{
	/* conmon watches a container from outside it. */
	if (strstr(name, "-conmon-"))
		return;
	for (const char *at = name; *at; at += strcspn(at, "-:")) {
		const char *rest;

		at += strspn(at, "-:");
		rest = at + strspn(at, HEX_DIGITS);
		if (rest - at == CONTAINER_ID_LENGTH && (!*rest || strcmp(rest, ".scope") == 0))
			snprintf(id, CONTAINER_ID_LENGTH + 1, "%s", at);
	}
}

/* "podUID" from the cgroupfs driver; "kubepods-podUID.slice", with _ for -, from systemd's. */
static void find_pod(const char *name, char uid[UUID_LENGTH + 1])
{
	for (const char *at = strstr(name, "pod"); at; at = strstr(at + 1, "pod")) {
		const char *start = at + strlen("pod");
		size_t length = strspn(start, HEX_DIGITS "-_");

		if ((at > name && at[-1] != '-') || (start[length] && start[length] != '.') ||
		    (length != UUID_LENGTH && length != STATIC_POD_ID_LENGTH))
			continue;
		for (size_t i = 0; i < length; i++)
			uid[i] = start[i] == '_' ? '-' : start[i];
		uid[length] = '\0';
	}
}

char *labels_of_cgroup(const char *path)
{
	char container[CONTAINER_ID_LENGTH + 1] = "", pod[UUID_LENGTH + 1] = "", *rest;
	autofree char *copy = strdup(path);
	const char *unit = NULL;

	if (!copy)
		return NULL;
	for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		if (is_unit(name))
			unit = name;
		find_container(name, container);
		find_pod(name, pod);
	}
	return labels_of("cgroup", path, "unit", unit, "container_id",
			 *container ? container : NULL, "pod_uid", *pod ? pod : NULL, NULL);
}
