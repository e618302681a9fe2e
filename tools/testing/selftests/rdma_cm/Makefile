# SPDX-License-Identifier: GPL-2.0
#
# Every C file here is a program; common/ is their shared code. Only the
# top-level "make test" boots guests: run_tests is for a host with the modules.

top	:= $(abspath ../../../..)
OUTPUT	?= $(top)/build/selftests

CFLAGS	?= -O2 -g
override CFLAGS += -std=gnu11 -pthread -Wall -Wextra -Werror
override CFLAGS += -Wno-unused-parameter -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -I. -Icommon -I$(top)/include/uapi -MMD -MP
override LDLIBS += -lrdmacm -libverbs -lpthread

TEST_PROGS	:= $(wildcard *_*.sh)
TEST_GEN_FILES	:= $(patsubst %.c,$(OUTPUT)/%,$(wildcard *.c))

objects	:= $(patsubst %.c,$(OUTPUT)/obj/%.o,$(wildcard *.c common/*.c))
common	:= $(OUTPUT)/obj/common.a

ifneq ($(V),1)
Q := @
endif

.PHONY: all run_tests clean

all: $(TEST_GEN_FILES)
	@:

$(objects): $(OUTPUT)/obj/%.o: %.c Makefile
	@echo '  CC      $<'
	@mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(common): $(filter $(OUTPUT)/obj/common/%,$(objects))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(TEST_GEN_FILES): $(OUTPUT)/%: $(OUTPUT)/obj/%.o $(common)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

run_tests: all
	@status=0; for test in $$(grep -L '^# guest:.*--pair' $(TEST_PROGS)); do \
		echo "# $$test"; PATH=$(OUTPUT):$$PATH ./$$test || status=1; \
	done; exit $$status

clean:
	rm -rf $(TEST_GEN_FILES) $(OUTPUT)/obj

-include $(objects:.o=.d)
