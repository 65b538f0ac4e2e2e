// SPDX-License-Identifier: MIT
#include "collect/bpf_support.h"

#include <linux/capability.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "collect/ledger/libbpf_log.h"
#include "machine/process.h"
#include "probe.skel.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

int bpf_support_error(struct coretally_error *err, int code, const char *act)
{
	code = error_set(err, code, "cannot %s: %m", act);
	if (code == -EPERM)
		return error_hint(
			err, code,
			"run as root on the host: a container, lockdown or a security module forbids BPF");
	/* libbpf's one answer to every failure to read the kernel's BTF. */
	if (code == -ESRCH)
		return error_hint(
			err,
			error_set(err, code, "cannot %s: libbpf could not read " KERNEL_BTF, act),
			"raise the limits on memory and descriptors (ulimit -n), or upgrade libbpf for this kernel");
	if (code == -ENOMEM)
		return error_hint(err, code,
				  "raise the memory limit, or count fewer events or CPUs");
	return error_hint(err, code,
			  "coretally needs Linux 6.1 or later; --verbose shows the details");
}

/* Asked first, because libbpf would remember a refusal as a kernel without features. */
static int check_privileges(struct coretally_error *err)
{
	bool has_bpf = process_is_capable(CAP_BPF), has_perfmon = process_is_capable(CAP_PERFMON);

	if (process_is_capable(CAP_SYS_ADMIN) || (has_bpf && has_perfmon))
		return 0;
	error_set(err, EPERM, "no permission to load BPF programs: missing %s%s%s",
		  has_bpf ? "" : "CAP_BPF", has_bpf || has_perfmon ? "" : " and ",
		  has_perfmon ? "" : "CAP_PERFMON");
	return error_hint(err, -EPERM, "run as root (sudo), or with CAP_BPF and CAP_PERFMON");
}

/* The programs read the host's clocks. The file holds two names and four offsets. */
static bool clocks_are_shifted(void)
{
	autofree char *offsets = NULL;

	return !file_read(&offsets, "/proc/self/timens_offsets") && strpbrk(offsets, "123456789");
}

int bpf_support_probe(bool *has_read_value, struct coretally_error *err)
{
	const struct logger silence = { 0 }; /* a refusal is an answer, not a fault */
	struct probe_bpf *probe;
	int ret = check_privileges(err);

	if (ret)
		return ret;
	if (access(KERNEL_BTF, R_OK))
		return error_hint(err,
				  error_set(err, EOPNOTSUPP,
					    "the kernel has no BTF: " KERNEL_BTF " is missing"),
				  "use a kernel built with CONFIG_DEBUG_INFO_BTF=y");
	if (clocks_are_shifted())
		return error_hint(
			err,
			error_set(err, EOPNOTSUPP,
				  "this time namespace shifts the clocks that BPF programs read"),
			"run it outside, such as with: nsenter --time --target 1");
	libbpf_log_borrow(&silence);
	probe = probe_bpf__open_and_load();
	ret = probe ? 0 : -errno;
	probe_bpf__destroy(probe);
	libbpf_log_return();
	if (ret && ret != -EINVAL)
		return bpf_support_error(err, ret, "load a BPF program");
	*has_read_value = !ret;
	return 0;
}
