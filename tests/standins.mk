# SPDX-License-Identifier: MIT
#
# Each tests/standins/NAME.c is a library for LD_PRELOAD that imitates a machine which the lab lacks.
# It is built beside the workloads, as NAME.so, and so is in every guest.

workloads: $(patsubst tests/standins/%.c,$(O)/workloads/%.so,$(wildcard tests/standins/*.c))

$(O)/workloads/%.so: $(O)/obj/tests/standins/%.o
	$(call say,LINK)
	$(Q)$(CC) $(ALL_LDFLAGS) -shared $^ -o $@
