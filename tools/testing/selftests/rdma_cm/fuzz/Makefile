# SPDX-License-Identifier: GPL-2.0
#
# Every *_fuzz.c is a libFuzzer program for one parser, built from the same
# sources and shim as the unit tests. See Documentation/internals/fuzzing.rst.

FUZZ_CC	?= clang
override CC := $(FUZZ_CC)

include ../unit/host.mk

override CPPFLAGS += -DTOP='"$(top)"'
# With vm.mmap_rnd_bits=32, a PIE may be loaded where clang 14's ASan has its heap.
override LDFLAGS += -no-pie

fuzzers		:= $(patsubst %.c,$(OUTPUT)/%,$(wildcard *_fuzz.c))
fuzz_objects	:= $(patsubst %.c,$(OUTPUT)/obj/%.o,$(wildcard *.c))
archive		:= $(OUTPUT)/obj/shared.a
helpers		:= expect fake_host input kernel_message mad_model rules_text

.PHONY: all clean

all: $(fuzzers)
	@:

# Instrument only the product, so that the harnesses' own branches do not guide the fuzzer.
$(core_objects) $(tool_objects) $(sdp_objects): override CFLAGS += -fsanitize=fuzzer-no-link

$(fuzz_objects): $(OUTPUT)/obj/%.o: %.c $(common_prereqs)
	$(compile)

$(archive): $(helpers:%=$(OUTPUT)/obj/lib/%.o) $(tap_object) $(tested_objects)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(fuzzers): $(OUTPUT)/%: $(OUTPUT)/obj/%.o $(OUTPUT)/obj/fuzz.o $(archive)
	$(Q)$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(filter %.o,$^) $(archive) $(LDLIBS)

$(OUTPUT)/preload_rules_fuzz: $(preload_objects)
$(OUTPUT)/rdmacm_saved_fuzz: $(admin_objects) $(admin_harness)
$(OUTPUT)/rdmacm_saved_fuzz: override LDLIBS += $(admin_libs)

clean:
	rm -rf $(fuzzers) $(headers) $(OUTPUT)/obj

-include $(fuzz_objects:.o=.d)
