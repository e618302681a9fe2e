# SPDX-License-Identifier: GPL-2.0
#
# What of the product compiles on the host, and how: for the unit tests and the
# fuzzers. Whoever includes this has the target "all", and may add to CFLAGS.

unit	:= $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
top	:= $(abspath $(unit)/../../../../..)
core	:= $(top)/drivers/infiniband/core
OUTPUT	?= $(top)/build/$(notdir $(CURDIR))
KDIR	?= /lib/modules/$(shell uname -r)/build

# Under $(core).
sources	:= ib_cm/codec.c ib_cm/backoff.c ib_cm/rtt.c ib_cm/state.c \
	   iw_cm/state.c iw_cm/mpa/frame.c iw_cm/mpa/state.c iw_cm/mpa/negotiate.c \
	   rdma_cm/port_space.c rdma_cm/transport/ip_header.c rdma_cm/state.c

# Under tools: all of the port mapper that makes no system call.
mapper_sources := lib/lines.c lib/words.c \
		  $(addprefix rdmapmd/,address.c central.c client.c config.c config_file.c \
		    config_print.c datagram.c local.c mapper.c message.c registrant.c server.c table.c)

# Under tools, and apart from the rest, since each tool has its own die().
preload_sources := sdp/rules.c
admin_sources := $(addprefix rdmacm/,args.c fields.c netlink.c output.c proxy.c reply.c roce.c \
		   settings.c timeout.c)

# Under net/sdp.
sdp_sources := credit.c message.c state.c

# These are the kernel's own, so that no number or layout is retyped in a shim.
borrowed := rdma/ib_cm.h rdma/ib_mad.h rdma/iba.h rdma/ibta_vol1_c12.h rdma/rdma_cm.h \
	    rdma/rdma_cm_ib.h uapi/rdma/ib_user_mad.h uapi/rdma/rdma_user_cm.h

# Debian keeps them in a second folder, which the Makefile of the first includes.
common	:= $(shell sed -n 's|^include /usr/src/\([^/]*\)/Makefile$$|\1|p' $(KDIR)/Makefile)
folders	:= $(KDIR) $(KDIR)/source $(if $(common),$(KDIR)/../$(common) /usr/src/$(common))
kernel	:= $(patsubst %/rdma/iba.h,%,$(firstword $(wildcard $(folders:=/include/rdma/iba.h))))

CFLAGS	?= -O1 -g
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
override CFLAGS += -std=gnu2x -Wall -Wextra -Werror $(SANITIZE)
# As in the kernel.
override CFLAGS += -funsigned-char -fno-strict-aliasing
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers -Wno-sign-compare
# For clang: the kernel's static_assert() needs no message.
override CFLAGS += -Wno-c2x-extensions
override CPPFLAGS += -I$(unit)/shim -I$(unit)/lib -I$(unit) -I$(unit)/..
override CPPFLAGS += -I$(core) -I$(top)/net -I$(top)/include
override CPPFLAGS += -D_GNU_SOURCE -I$(top)/tools -I$(top)/tools/lib -I$(top)/include/uapi
override CPPFLAGS += -isystem $(OUTPUT)/include -MD -MP
override LDLIBS += -lmnl

headers		:= $(addprefix $(OUTPUT)/include/,$(borrowed))
core_objects	:= $(patsubst %.c,$(OUTPUT)/obj/core/%.o,$(sources))
mapper_objects	:= $(patsubst %.c,$(OUTPUT)/obj/tools/%.o,$(mapper_sources))
sdp_objects	:= $(patsubst %.c,$(OUTPUT)/obj/sdp/%.o,$(sdp_sources))
tested_objects	:= $(core_objects) $(mapper_objects) $(sdp_objects)
text_objects	:= $(filter $(OUTPUT)/obj/tools/lib/%,$(mapper_objects))
preload_objects	:= $(patsubst %.c,$(OUTPUT)/obj/tools/%.o,$(preload_sources))
admin_objects	:= $(patsubst %.c,$(OUTPUT)/obj/tools/%.o,$(admin_sources))
tool_objects	:= $(mapper_objects) $(preload_objects) $(admin_objects)
lib_objects	:= $(patsubst $(unit)/%.c,$(OUTPUT)/obj/%.o,$(wildcard $(unit)/lib/*.c))
tap_object	:= $(OUTPUT)/obj/tap.o
admin_harness	:= $(patsubst $(unit)/%.c,$(OUTPUT)/obj/%.o,$(wildcard $(unit)/admin/*.c))

# For a program with the admin_harness; see admin/command.c.
admin_libs := -Wl,--wrap=request_new,--wrap=next_line -ljson-c

# What every object depends on.
groundwork := $(headers) Makefile $(unit)/host.mk

ifneq ($(V),1)
Q := @
endif

define compile
@echo '  CC      $(<:$(top)/%=%)'
@mkdir -p $(@D)
$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
endef

.DEFAULT_GOAL := all
.PHONY: FORCE

# Compared by content: another KDIR's files may well be older than our objects.
$(headers): $(OUTPUT)/include/%: FORCE
	$(if $(kernel),,$(error KDIR=$(KDIR) has no RDMA headers; set it to a kernel's headers))
	@mkdir -p $(@D)
	@cmp -s $(kernel)/$* $@ || cp $(kernel)/$* $@

$(core_objects) $(sdp_objects): override CFLAGS += -std=gnu11
$(core_objects): $(OUTPUT)/obj/core/%.o: $(core)/%.c $(groundwork)
	$(compile)

$(tool_objects): $(OUTPUT)/obj/tools/%.o: $(top)/tools/%.c $(groundwork)
	$(compile)

$(sdp_objects): $(OUTPUT)/obj/sdp/%.o: $(top)/net/sdp/%.c $(groundwork)
	$(compile)

$(tap_object): $(unit)/../lib/c/tap.c $(groundwork)
	$(compile)

$(lib_objects) $(admin_harness): $(OUTPUT)/obj/%.o: $(unit)/%.c $(groundwork)
	$(compile)

-include $(patsubst %.o,%.d,$(core_objects) $(tool_objects) $(sdp_objects))
-include $(patsubst %.o,%.d,$(lib_objects) $(tap_object) $(admin_harness))
