# SPDX-License-Identifier: GPL-2.0
#
# The product's sources that compile on the host, and the rules that build them for the unit
# tests and the fuzzers. The including Makefile defines the target "all", and may add to CFLAGS.

unit	:= $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
top	:= $(abspath $(unit)/../../../../..)
core	:= $(top)/drivers/infiniband/core
OUTPUT	?= $(top)/build/$(notdir $(CURDIR))
KDIR	?= /lib/modules/$(shell uname -r)/build

# These paths are relative to $(core).
sources	:= ib_cm/codec.c ib_cm/backoff.c ib_cm/bundle.c ib_cm/probe.c ib_cm/rtt.c \
	   ib_cm/state.c iw_cm/state.c iw_cm/mpa/frame.c iw_cm/mpa/state.c iw_cm/mpa/negotiate.c \
	   rdma_cm/port_space.c rdma_cm/transport/ip_header.c rdma_cm/state.c

# Relative to tools/: the parts of the port mapper that make no system call.
mapper_sources := lib/lines.c lib/words.c \
		  $(addprefix rdmapmd/,address.c central.c client.c config.c config_file.c \
		    config_print.c datagram.c local.c mapper.c message.c registrant.c server.c table.c)

# Relative to tools/. These are linked separately, since each tool has its own die().
preload_sources := sdp/rules.c
admin_sources := $(addprefix rdmacm/,args.c fields.c json.c netlink.c output.c proxy.c reply.c \
		   firewall.c roce.c settings.c timeout.c)
sentence_sources := $(addprefix rdmacm/,explain.c neighbour.c reasons.c sentence.c)

# Relative to net/sdp/.
sdp_sources := credit.c message.c state.c

# These headers are copied from the kernel, so that no number or layout is retyped in a shim.
kernel_headers := \
	rdma/ib_cm.h rdma/ib_mad.h rdma/iba.h rdma/ibta_vol1_c12.h rdma/rdma_cm.h \
	rdma/rdma_cm_ib.h uapi/rdma/ib_user_mad.h uapi/rdma/rdma_user_cm.h

# Debian keeps those headers in a second folder, whose Makefile the one in KDIR includes.
common	:= $(shell sed -n 's|^include /usr/src/\([^/]*\)/Makefile$$|\1|p' $(KDIR)/Makefile)
folders	:= $(KDIR) $(KDIR)/source $(if $(common),$(KDIR)/../$(common) /usr/src/$(common))
kernel	:= $(patsubst %/rdma/iba.h,%,$(firstword $(wildcard $(folders:=/include/rdma/iba.h))))

CFLAGS	?= -O1 -g
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
override CFLAGS += -std=gnu2x -Wall -Wextra -Werror $(SANITIZE)
# The kernel is built with these options too.
override CFLAGS += -funsigned-char -fno-strict-aliasing
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers -Wno-sign-compare
# For clang: the kernel's static_assert() needs no message.
override CFLAGS += -Wno-c2x-extensions
override CPPFLAGS += -I$(unit)/shim -I$(unit)/lib -I$(unit) -I$(unit)/..
override CPPFLAGS += -I$(core) -I$(top)/net -I$(top)/include
override CPPFLAGS += -D_GNU_SOURCE -I$(top)/tools -I$(top)/tools/lib -I$(top)/include/uapi
override CPPFLAGS += -isystem $(OUTPUT)/include -MD -MP
override LDLIBS += -lmnl

headers		:= $(addprefix $(OUTPUT)/include/,$(kernel_headers))
core_objects	:= $(patsubst %.c,$(OUTPUT)/obj/core/%.o,$(sources))
mapper_objects	:= $(patsubst %.c,$(OUTPUT)/obj/tools/%.o,$(mapper_sources))
sdp_objects	:= $(patsubst %.c,$(OUTPUT)/obj/sdp/%.o,$(sdp_sources))
tested_objects	:= $(core_objects) $(mapper_objects) $(sdp_objects)
text_objects	:= $(filter $(OUTPUT)/obj/tools/lib/%,$(mapper_objects))
preload_objects	:= $(patsubst %.c,$(OUTPUT)/obj/tools/%.o,$(preload_sources))
admin_objects	:= $(patsubst %.c,$(OUTPUT)/obj/tools/%.o,$(admin_sources))
sentence_objects := $(patsubst %.c,$(OUTPUT)/obj/tools/%.o,$(sentence_sources))
tool_objects	:= $(mapper_objects) $(preload_objects) $(admin_objects) $(sentence_objects)
lib_objects	:= $(patsubst $(unit)/%.c,$(OUTPUT)/obj/%.o,$(wildcard $(unit)/lib/*.c))
tap_object	:= $(OUTPUT)/obj/tap.o
admin_harness	:= $(patsubst $(unit)/%.c,$(OUTPUT)/obj/%.o,$(wildcard $(unit)/admin/*.c))

# A program that links admin_harness needs these; see admin/command.c.
admin_libs := -Wl,--wrap=request_new,--wrap=next_line,--wrap=reader_close

# Every object depends on these.
common_prereqs := $(headers) Makefile $(unit)/host.mk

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

# Compare the headers by content: those of another KDIR may be older than our objects.
$(headers): $(OUTPUT)/include/%: FORCE
	$(if $(kernel),,$(error KDIR=$(KDIR) has no RDMA headers; set it to a kernel's headers))
	@mkdir -p $(@D)
	@cmp -s $(kernel)/$* $@ || cp $(kernel)/$* $@

$(core_objects) $(sdp_objects): override CFLAGS += -std=gnu11
$(core_objects): $(OUTPUT)/obj/core/%.o: $(core)/%.c $(common_prereqs)
	$(compile)

$(tool_objects): $(OUTPUT)/obj/tools/%.o: $(top)/tools/%.c $(common_prereqs)
	$(compile)

$(sdp_objects): $(OUTPUT)/obj/sdp/%.o: $(top)/net/sdp/%.c $(common_prereqs)
	$(compile)

$(tap_object): $(unit)/../lib/c/tap.c $(common_prereqs)
	$(compile)

$(lib_objects) $(admin_harness): $(OUTPUT)/obj/%.o: $(unit)/%.c $(common_prereqs)
	$(compile)

-include $(patsubst %.o,%.d,$(core_objects) $(tool_objects) $(sdp_objects))
-include $(patsubst %.o,%.d,$(lib_objects) $(tap_object) $(admin_harness))
