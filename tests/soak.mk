# SPDX-License-Identifier: MIT
#
#   make soak                     the end-to-end cases and the storms, for an hour, on a kernel
#                                 that checks its locks and memory; build/soak/ keeps the evidence
#   make soak SOAK_MINUTES=5 SOAK_KERNEL=6.12-rt

SOAK_MINUTES ?= 60

.PHONY: soak

soak: build-guest
	@$(if $(SOAK_KERNEL),:,tests/install-packages tests/packages/extra/debug-kernel.txt)
	@kernel=$(or $(SOAK_KERNEL),$$(tests/lab/debug-kernel)) && \
		SOAK_KERNEL=$$kernel SOAK_MINUTES=$(SOAK_MINUTES) $(call pytest,tests/soak,-s -x)
