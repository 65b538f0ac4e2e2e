// SPDX-License-Identifier: MIT
/*
 * forbid bpf|perf_event_open ERRNO COMMAND...
 *
 * Runs a command under a seccomp filter that fails one system call, as a container's does.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/array.h"
#include "workload.h"

static void forbid(uint32_t call, uint32_t code)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ ARRAY_SIZE(rules), rules }))
		err(1, "cannot set a seccomp filter");
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: forbid bpf|perf_event_open ERRNO COMMAND...");
	forbid(strcmp(argv[1], "bpf") == 0 ? SYS_bpf : SYS_perf_event_open,
	       (uint32_t)number(argv[2]));
	execvp(argv[3], argv + 3);
	err(127, "%s", argv[3]);
}
