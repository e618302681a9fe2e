# SPDX-License-Identifier: GPL-2.0
#
# The programs go beside the selftests', which guests have in their PATH.

top	:= $(abspath ../..)
OUTPUT	?= $(top)/build/selftests
lib	:= $(top)/tools/testing/selftests/rdma_cm/lib/c

CFLAGS	?= -O2 -g
override CFLAGS += -std=gnu11 -pthread -Wall -Wextra -Werror
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -I$(lib) -I$(top)/include/uapi
override LDLIBS += -lrdmacm -libverbs

shared	:= $(patsubst %,$(lib)/%.c,addr check conn failure_trace storm suite tap test_env)
programs := $(OUTPUT)/cmbench $(OUTPUT)/cmscale

all: $(programs)

$(OUTPUT)/cmbench: $(filter-out cmscale.c,$(wildcard *.c))
$(OUTPUT)/cmscale: cmscale.c

$(programs): $(shared) $(wildcard *.h $(lib)/*.h) Makefile
	@echo '  CC      $(@F)'
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LDLIBS)
