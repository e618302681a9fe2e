# SPDX-License-Identifier: GPL-2.0
#
# Each C file here is one program, and its first comment has a line that builds it by hand. The
# programs go beside those of the selftests, which guests have in their PATH.

top	:= $(abspath ../..)
OUTPUT	?= $(top)/build/selftests

CFLAGS	?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Werror
override CPPFLAGS += -I$(top)/include/uapi
override LDLIBS += -Wl,--as-needed -lrdmacm -libverbs

programs := $(patsubst %.c,$(OUTPUT)/%,$(wildcard *.c))

.PHONY: all

all: $(programs)
	@:

$(programs): $(OUTPUT)/%: %.c $(wildcard *.h $(top)/include/uapi/rdma/*.h) Makefile
	@echo '  CC      $<'
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)
