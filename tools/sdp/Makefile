# SPDX-License-Identifier: GPL-2.0

top	:= $(abspath ../..)
OUTPUT	?= $(top)/build/tools

CFLAGS	?= -O2 -g
override CFLAGS += -std=gnu2x -Wall -Wextra -Wno-unused-parameter -Werror
override CFLAGS += -fPIC -fvisibility=hidden -pthread
override CPPFLAGS += -D_GNU_SOURCE -I../lib -I$(top)/include/uapi

sources	:= $(wildcard *.c ../lib/*.c)

$(OUTPUT)/libsdp-preload.so: $(sources) $(wildcard *.h ../lib/*.h) \
		$(top)/include/uapi/rdma/sdp.h Makefile
	@echo '  CC      $(@F)'
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(sources) $(LDLIBS)
