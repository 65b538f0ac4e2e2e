# SPDX-License-Identifier: MIT
#
#   make abi-check       fails if the shared library would break a program built for the baseline
#   make abi-baseline    records the library as it is now: at a release, once the check passes

ABI_ARGS = tests/abi/libcoretally.abi $(O)/libcoretally.so

.PHONY: abi-check abi-baseline

test: abi-check

abi-check: build-e2e
	$(Q)/usr/bin/python3 tests/abi/abi.py check $(ABI_ARGS)

abi-baseline: build-e2e
	$(Q)/usr/bin/python3 tests/abi/abi.py record $(ABI_ARGS)
