# SPDX-License-Identifier: GPL-2.0

top	:= $(abspath ../..)
OUTPUT	?= $(top)/build/tools

CFLAGS	?= -O2 -g
override CFLAGS += -std=gnu2x -Wall -Wextra -Wno-unused-parameter -Werror
override CPPFLAGS += -D_GNU_SOURCE -I../lib -I$(top)/include/uapi -I$(top)/drivers/infiniband/core
override CPPFLAGS += -idirafter $(top)/include
override LDLIBS += -lmnl

sources	:= $(wildcard *.c ../lib/*.c)

$(OUTPUT)/rdmacm: $(sources) $(wildcard *.h ../lib/*.h $(top)/include/uapi/rdma/*.h) Makefile \
		  $(top)/include/rdma/cm_reason_list.h
	@echo '  CC      $(@F)'
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(sources) $(LDLIBS)
