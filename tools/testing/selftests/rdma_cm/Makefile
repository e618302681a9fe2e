# SPDX-License-Identifier: GPL-2.0
#
# A C file in a subject's folder or in shared/ becomes a program of that name. There are
# two exceptions: a file with a header of the same name is library code, like all of
# lib/c/, and preload_*.c becomes a library for LD_PRELOAD.

top	:= $(abspath ../../../..)
OUTPUT	?= $(top)/build/selftests

CFLAGS	?= -O2 -g
override CFLAGS += -std=gnu11 -pthread -Wall -Wextra -Werror
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -Ilib/c -I$(top)/include/uapi -MMD -MP
override LDLIBS += -lrdmacm -libverbs -lpthread

sources		:= $(filter-out unit/% fuzz/% kmod/%,$(wildcard */*.c))
library_sources	:= $(wildcard lib/c/*.c) $(filter $(patsubst %.h,%.c,$(wildcard */*.h)),$(sources))
preload_sources	:= $(wildcard */preload_*.c)
preload_sources	:= $(filter $(preload_sources),$(sources))
program_sources	:= $(filter-out $(library_sources) $(preload_sources),$(sources))

TEST_PROGS	:= $(wildcard */*.sh)
TEST_GEN_FILES	:= $(patsubst %.c,$(OUTPUT)/%,$(notdir $(program_sources)))
TEST_GEN_LIBS	:= $(patsubst %.c,$(OUTPUT)/%.so,$(notdir $(preload_sources)))

object	= $(patsubst %.c,$(OUTPUT)/objects/%.o,$(notdir $(1)))
objects	:= $(call object,$(program_sources) $(library_sources))
common	:= $(OUTPUT)/objects/common.a

vpath %.c $(sort $(dir $(sources) $(library_sources)))

ifneq ($(V),1)
Q := @
endif

.PHONY: all run_tests clean

all: $(TEST_GEN_FILES) $(TEST_GEN_LIBS)
	@:

$(objects): $(OUTPUT)/objects/%.o: %.c Makefile
	@echo '  CC      $<'
	@mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(common): $(call object,$(library_sources))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(TEST_GEN_FILES): $(OUTPUT)/%: $(OUTPUT)/objects/%.o $(common)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(TEST_GEN_LIBS): $(OUTPUT)/%.so: %.c Makefile
	@echo '  CC      $<'
	@mkdir -p $(@D)
	$(Q)$(CC) -D_GNU_SOURCE -I$(top)/include/uapi $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

run_tests: all
	@status=0; for test in $$(grep -L '^#.* guest:.*--pair' $(TEST_PROGS)); do \
		echo "# $$test"; PATH=$(OUTPUT):$$PATH ./$$test || status=1; \
	done; exit $$status

clean:
	rm -rf $(TEST_GEN_FILES) $(TEST_GEN_LIBS) $(OUTPUT)/objects

-include $(objects:.o=.d)
