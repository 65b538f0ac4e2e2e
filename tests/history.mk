# SPDX-License-Identifier: MIT
#
# What the fuzz targets of history and the socket link, besides what tests/fuzz.mk gives them.

HISTORY_FUZZERS := $(addprefix $(O)/fuzzers/,dates socket_request socket_answer)

$(HISTORY_FUZZERS): $(call objects,tally history serve/local)
$(HISTORY_FUZZERS): LIB_LIBS += -lsqlite3
