# SPDX-License-Identifier: GPL-2.0

O	?= build
KDIR	?= /lib/modules/$(shell uname -r)/build
KROOT	?= /
KERNEL	?= 6.12
MODULES	?= ours

top	:= $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
# The shell expands a leading ~ after "O=" only if it is bash.
path	= $(patsubst ~/%,$(HOME)/%,$(1))
out	:= $(shell realpath -m -- '$(call path,$(O))')
selftests := $(top)/tools/testing/selftests/rdma_cm

ifeq ($(out),)
$(error O is empty; it names the folder for all output)
endif
ifeq ($(filter ours stock mixed,$(MODULES)),)
$(error MODULES=$(MODULES): choose ours, stock or mixed)
endif

# kbuild has its own meaning for O. V=1, W=1, CC= and the like do reach it.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
MAKEFLAGS += --no-print-directory

# The defaults of tools/guest/run and of all that calls it.
export RDMA_CM_BUILD := $(out)
export KERNEL MODULES

install-packages := $(top)/tools/build/install-packages

.PHONY: modules guest-modules selftests unit-tests test clean

modules:
	+@$(top)/tools/build/modules '$(call path,$(KDIR))' '$(call path,$(KROOT))' '$(out)'

guest-modules:
	@$(install-packages) build qemu
	+@$(top)/tools/build/guest-modules '$(KERNEL)' '$(out)/guest-$(KERNEL)' $(MODULES)

selftests:
	@$(install-packages) build test
	@$(MAKE) -C $(selftests) OUTPUT='$(out)/selftests'

unit-tests:
	@$(install-packages) build
	@kernel=$$($(top)/tools/build/fetch-kernel '$(KERNEL)') && mkdir -p '$(out)/unit' && \
		$(MAKE) -C $(selftests)/unit OUTPUT='$(out)/unit' KDIR="$$(realpath "$$kernel/headers")"

test:
	@$(install-packages) build
	+@$(top)/tools/testing/run-groups $(T)

# O may name a folder that holds other things: remove only what we put there.
clean:
	@rm -rf $(foreach dir,kbuild generated modules guest-6.1 guest-6.12 selftests unit \
		lint results,'$(out)/$(dir)')
	@[ ! -d '$(out)' ] || rmdir --ignore-fail-on-non-empty '$(out)'
