# SPDX-License-Identifier: GPL-2.0
#
# The program goes beside the selftests', which guests have in their PATH.

top	:= $(abspath ../..)
OUTPUT	?= $(top)/build/selftests
tests	:= $(top)/tools/testing/selftests/rdma_cm

CFLAGS	?= -O2 -g
override CFLAGS += -std=gnu11 -pthread -Wall -Wextra -Werror
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -I$(tests)
override LDLIBS += -lrdmacm -libverbs

sources	:= $(wildcard *.c) $(patsubst %,$(tests)/common/%.c,addr check conn rig storm suite trace)

$(OUTPUT)/cmbench: $(sources) $(wildcard *.h $(tests)/common/*.h) Makefile
	@echo '  CC      $(@F)'
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(sources) $(LDLIBS)
