# SPDX-License-Identifier: MIT
#
#   make tables                 every event and metric of every model in the newest Linux source
#   make tables K=alderlake     only the models that match

.PHONY: tables

tables: test-packages
	+@$(SUBMAKE) $(O)/coretally $(O)/tables/evaluate
	@source=$$(tests/lab/linux-source) && export LINUX_SOURCE=$$source && \
		$(call pytest,tests/tables/test_models.py)

$(O)/tables/evaluate: $(O)/obj/tests/tables/evaluate.o $(LIB_OBJS)
	$(call say,LINK)
	$(Q)$(CC) $(ALL_LDFLAGS) $^ $(LIB_LIBS) -o $@
