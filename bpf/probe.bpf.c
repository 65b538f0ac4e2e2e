// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Loads only if tracing programs may call bpf_perf_event_read_value(); libbpf's probe errs here. */
#include "vmlinux/vmlinux.h"

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
	__uint(max_entries, 1);
} no_counters SEC(".maps");

SEC("raw_tp")
int read_value(void *unused)
{
	struct bpf_perf_event_value value;

	return bpf_perf_event_read_value(&no_counters, 0, &value, sizeof(value)) != 0;
}
