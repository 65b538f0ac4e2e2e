// SPDX-License-Identifier: MIT
/* The yardstick: on each switch, one bpf_perf_event_read_value() for each event, and no more. */
#include "vmlinux/vmlinux.h"

#include <bpf/bpf_helpers.h>

#define MAX_EVENTS 8

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile __u32 nr_events;

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
	__uint(max_entries, MAX_EVENTS);
} counters SEC(".maps");

SEC("tp_btf/sched_switch")
int on_switch(void *unused)
{
	struct bpf_perf_event_value value;

#pragma unroll
	for (__u32 i = 0; i < MAX_EVENTS; i++) {
		if (i >= nr_events)
			break;
		bpf_perf_event_read_value(&counters, i, &value, sizeof(value));
	}
	return 0;
}
