# SPDX-License-Identifier: GPL-2.0
#
# Builds and installs the tests as kselftests, inside a kernel tree or outside one.
#
# A C file in a subject's folder or in shared/ becomes a program of that name. There are
# two exceptions: a file with a header of the same name is library code, like all of
# lib/c/, and preload_*.c becomes a library for LD_PRELOAD.
#
# kselftest has no subfolders, so each GROUP/name.sh gets a launcher, GROUP_name.sh. Those
# run on the host itself; only the project's top-level "make test" boots guests.

top := $(abspath ../../../..)

ifneq ($(wildcard ../lib.mk),)
kselftest := ..
else
kselftest := $(shell $(top)/tools/build/fetch-kernel 6.12 --with-kselftest)/kselftest
KHDR_INCLUDES := -I$(top)/include/uapi
OUTPUT ?= $(top)/build/selftests
endif

sources		:= $(filter-out unit/% fuzz/% kmod/%,$(wildcard */*.c))
library_sources	:= $(wildcard lib/c/*.c) $(filter $(patsubst %.h,%.c,$(wildcard */*.h)),$(sources))
preload_sources	:= $(filter $(wildcard */preload_*.c),$(sources))
program_sources	:= $(filter-out $(library_sources) $(preload_sources),$(sources))

programs	:= $(notdir $(program_sources:.c=))
preloads	:= $(notdir $(preload_sources:.c=.so))

# These groups are only for guests: they replace the host's packages, take half an hour,
# or test this very installation.
scripts := $(filter-out package/% soak/% kselftest/%,$(wildcard */*.sh))

TEST_GEN_PROGS	:= $(subst /,_,$(scripts))
TEST_GEN_FILES	:= $(programs) $(preloads)
TEST_FILES	:= lib.sh lib $(patsubst %/,%,$(sort $(dir $(scripts))))
EXTRA_CLEAN	= $(OUTPUT)/objects

# The programs mostly wait for the kernel, so quick compiling matters more than quick code.
CFLAGS ?= -O1 -g1

# The rules below compile the library once, where lib.mk's would for each program.
OVERRIDE_TARGETS := 1
include $(kselftest)/lib.mk

override CFLAGS += -std=gnu11 -pthread -Wall -Wextra -Werror
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE= -Ilib/c $(KHDR_INCLUDES)
override LDLIBS += -lrdmacm -libverbs

object	= $(patsubst %.c,$(OUTPUT)/objects/%.o,$(notdir $(1)))
objects	:= $(call object,$(program_sources) $(library_sources))
library	:= $(OUTPUT)/objects/library.a

vpath %.c $(sort $(dir $(sources) $(library_sources)))

$(objects): $(OUTPUT)/objects/%.o: %.c Makefile
	$(call msg,CC,,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(library): $(call object,$(library_sources))
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

$(addprefix $(OUTPUT)/,$(programs)): $(OUTPUT)/%: $(OUTPUT)/objects/%.o $(library)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(addprefix $(OUTPUT)/,$(preloads)): $(OUTPUT)/%.so: %.c Makefile
	$(call msg,CC,,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

script_of = $(foreach script,$(scripts),$(if $(filter $(1),$(subst /,_,$(script))),$(script)))

$(TEST_GEN_PROGS): Makefile
	@mkdir -p $(@D)
	$(Q)printf '%s\n' '#!/bin/sh' \
		'exec "$${RDMA_CM_SOURCE:-$$(dirname "$$0")}/lib/run-kselftest" \' \
		'	$(strip $(call script_of,$(@F)))' >$@
	$(Q)chmod +x $@

# Before they are installed, the launchers, the scripts and "settings" may be apart.
run_tests: export RDMA_CM_SOURCE := $(CURDIR)
run_tests: export RDMA_CM_PROGRAMS := $(abspath $(OUTPUT))
run_tests: export kselftest_override_timeout ?= $(shell sed -n 's/^timeout=//p' settings)

-include $(objects:.o=.d)
