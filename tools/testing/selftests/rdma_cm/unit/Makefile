# SPDX-License-Identifier: GPL-2.0
#
# The unit tests are host programs that link the modules' own state tables, codecs and
# timer arithmetic, and the port mapper's logic. Every *_test.c is a program that prints TAP.
# So is every *_test.py, for the build's own scripts.
#
#   lib/      code that the tests share
#   shim/     replacements for the kernel headers that do not compile on the host
#   admin/    a fake kernel and a harness for rdmacm's code
#   search/   the models that *_search_test.c explore

include host.mk

TEST_GEN_PROGS := $(patsubst %.c,$(OUTPUT)/%,$(wildcard *_test.c))
scripts := $(patsubst %.py,$(OUTPUT)/%,$(wildcard *_test.py))
preload_test := $(OUTPUT)/preload_rules_test
admin_test := $(filter $(OUTPUT)/admin_%,$(TEST_GEN_PROGS))
search_tests := $(filter %_search_test,$(TEST_GEN_PROGS))

test_objects := $(patsubst %.c,$(OUTPUT)/obj/%.o,$(wildcard *_test.c))

# The searches would be too slow with the sanitizers' pointer checks, so they link their own
# build of the state tables without them. Array bounds are still checked.
search_sources	:= $(addprefix $(core)/,ib_cm/codec.c $(filter %state.c,$(sources))) \
		   $(top)/net/sdp/state.c \
		   $(abspath ../lib/c/tap.c lib/expect.c $(wildcard search/*.c))
search_objects	:= $(patsubst $(top)/%.c,$(OUTPUT)/obj/fast/%.o,$(search_sources))

.PHONY: all run_tests clean

all: $(TEST_GEN_PROGS) $(scripts)
	@:

$(scripts): $(OUTPUT)/%: %.py
	$(Q)ln -sf $(abspath $<) $@

$(test_objects): $(OUTPUT)/obj/%.o: %.c $(common_prereqs)
	$(compile)

$(search_objects): $(OUTPUT)/obj/fast/%.o: $(top)/%.c $(common_prereqs)
	$(compile)

$(search_tests) $(search_tests:$(OUTPUT)/%=$(OUTPUT)/obj/%.o) $(search_objects): \
		override CFLAGS += -O2 -fno-sanitize=address,alignment,null,object-size,pointer-overflow
$(search_tests): $(search_objects)

$(TEST_GEN_PROGS): $(OUTPUT)/%: $(OUTPUT)/obj/%.o
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(filter-out $(preload_test) $(admin_test) $(search_tests),$(TEST_GEN_PROGS)): \
		$(lib_objects) $(tap_object) $(tested_objects)
$(preload_test) $(admin_test): $(OUTPUT)/obj/lib/input.o $(OUTPUT)/obj/lib/expect.o \
		$(tap_object) $(text_objects)
$(preload_test): $(OUTPUT)/obj/lib/rules_text.o $(preload_objects)
$(admin_test): $(admin_objects) $(admin_harness)
$(OUTPUT)/admin_sentence_test: $(sentence_objects)
$(admin_test): override LDLIBS += $(admin_libs)

run_tests: all
	@status=0; for test in $(TEST_GEN_PROGS) $(scripts); do \
		echo "# $$test"; $$test || status=1; \
	done; exit $$status

clean:
	rm -rf $(TEST_GEN_PROGS) $(scripts) $(headers) $(OUTPUT)/obj

-include $(test_objects:.o=.d) $(search_objects:.o=.d)
