# SPDX-License-Identifier: MIT
#
#   make bench             every figure, as a ratio from one run; B='switch poll' picks some
#   make bench ALLOW_HOST_LOAD=1    also those that load this machine with crowds
#   make stress            the tests that take minutes; T= and K= pick as for make test

.PHONY: bench stress

bench: build-guest
	@CORETALLY_BUILD=$(O) /usr/bin/python3 -B tests/bench/run.py $(B)

stress: build-guest
	@$(call pytest,$(sort $(foreach word,$(or $(T),*),$(wildcard tests/stress/test_*$(word)*.py))))

workloads: $(O)/workloads/bare

$(O)/skeleton/bare.skel.h: $(O)/obj/tests/bench/bare.bpf.o
	$(call say,SKEL)
	$(Q)$(BPFTOOL) gen skeleton $< name bare_bpf >$@

$(O)/obj/tests/bench/bare.o $(O)/tidy/tests/bench/bare.ok: $(O)/skeleton/bare.skel.h

$(O)/workloads/bare: $(O)/obj/tests/bench/bare.o $(O)/libcoretally.a
	$(call say,LINK)
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(LIB_LIBS) -o $@
