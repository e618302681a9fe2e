# SPDX-License-Identifier: GPL-2.0
#
# The entry point for building, installing and testing; "make help" lists the targets.
# The work is done by the scripts in tools/build, tools/install and tools/testing.

O	?= build
KDIR	?= /lib/modules/$(shell uname -r)/build
KROOT	?= /
KERNEL	?= 6.12
MODULES	?= ours
FABRIC	?= soft
PREFIX	?= /usr/local
FUZZ_TIME ?= 600

top	:= $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
# Expand a leading ~ in a variable such as O=~/out: of the shells, only bash does that.
path	= $(patsubst ~/%,$(HOME)/%,$(1))
out	:= $(shell realpath -m -- '$(call path,$(O))')
selftests := $(top)/tools/testing/selftests/rdma_cm

ifeq ($(out),)
$(error O is empty; it names the folder for all output)
endif
ifneq ($(filter-out x86 x86_64 amd64 arm64 aarch64 $(shell uname -m),$(ARCH)),)
$(error ARCH=$(ARCH): choose x86_64 or arm64)
endif
ifeq ($(filter ours stock mixed,$(MODULES)),)
$(error MODULES=$(MODULES): choose ours, stock or mixed)
endif
ifeq ($(filter soft ib,$(FABRIC)),)
$(error FABRIC=$(FABRIC): choose soft or ib)
endif

# A cross build has a folder of its own, so that no file is taken for the other architecture's.
cross	:= $(and $(filter arm64 aarch64,$(ARCH)),$(filter-out aarch64,$(shell uname -m)))
ifneq ($(cross),)
out	:= $(patsubst %/arm64,%,$(out))/arm64
export CROSS_COMPILE ?= aarch64-linux-gnu-
ifneq ($(and $(filter install%,$(MAKECMDGOALS)),$(if $(DESTDIR),,host)),)
$(error ARCH=$(ARCH) is not this host's architecture; set DESTDIR to install for another)
endif
endif

# Keep O from kbuild, where it means something else. V=1, W=1, CC= and so on are passed on.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
MAKEFLAGS += --no-print-directory

# tools/guest/run, and the scripts that call it, take their defaults from these variables.
export RDMA_CM_BUILD := $(out)
export KERNEL MODULES

install-packages := $(top)/tools/build/install-packages
target-make := $(top)/tools/build/target-make

# Use every CPU, unless the caller has chosen a number of jobs.
jobs	= $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

run-guest := $(top)/tools/guest/run

demos	:= $(patsubst $(top)/tools/guest/demo-%,%,$(wildcard $(top)/tools/guest/demo-*))
demo	:= $(top)/tools/guest/demo$(D:%=-%)
ifeq ($(wildcard $(demo)),)
$(error D=$(D): choose among $(demos))
endif

.PHONY: modules tools install install-modules install-tools uninstall uninstall-modules \
	uninstall-tools may-install-modules may-install-tools deb graft docs help guest-modules \
	selftests unit-tests fuzzers package-tests test test-long test-matrix test-graft \
	test-debug coverage newer-librdmacm test-boot soak fuzz lint netlink demo shell bench clean

modules:
	@$(top)/tools/build/check-host modules '$(call path,$(KDIR))'
	+@KSRC='$(call path,$(KSRC))' \
		$(top)/tools/build/modules '$(call path,$(KDIR))' '$(call path,$(KROOT))' '$(out)'

tools:
	@$(install-packages) build tools
	@$(top)/tools/build/check-host tools
	+@$(target-make) -C $(top)/tools/rdmacm OUTPUT='$(out)/tools'
	+@$(target-make) -C $(top)/tools/rdmapmd OUTPUT='$(out)/tools'
	+@$(target-make) -C $(top)/tools/sdp OUTPUT='$(out)/tools'

destination = $(foreach name,DESTDIR PREFIX SYSLIBDIR,$(name)='$(call path,$($(name)))')
install-modules	= $(destination) $(top)/tools/install/modules
install-tools	= $(destination) $(top)/tools/install/tools

# These checks run first, so that a refusal does not come after minutes of compiling.
may-install-modules:
	@$(install-modules) check '$(call path,$(KDIR))'

may-install-tools:
	@$(install-tools) check

# Nothing is installed until both the modules and the tools have been built. The tools go
# first, since the initramfs that is rebuilt for the modules takes rdmacm in.
install: may-install-modules may-install-tools modules tools
	@$(install-tools) install '$(out)'
	@$(install-modules) install '$(call path,$(KDIR))' '$(out)'

install-modules: may-install-modules modules
	@$(install-modules) install '$(call path,$(KDIR))' '$(out)'

install-tools: may-install-tools tools
	@$(install-tools) install '$(out)'

uninstall: may-install-tools
	@$(install-modules) uninstall
	@$(install-tools) uninstall

uninstall-modules:
	@$(install-modules) uninstall

uninstall-tools:
	@$(install-tools) uninstall

deb:
	@$(install-packages) build tools deb
	@$(top)/tools/build/deb '$(out)/deb'

graft:
	@$(top)/tools/build/graft '$(call path,$(KSRC))'

docs:
	@$(install-packages) docs
	@$(top)/tools/build/docs '$(out)/docs'

define help
Targets:
  modules        build the modules into O/modules (the default; needs no network)
  tools          build rdmacm (administration), rdmapmd (port mapper) and
                 libsdp-preload.so into O/tools
  install        build and install both; install-modules or install-tools for one
  uninstall      remove both again; uninstall-modules or uninstall-tools for one
  deb            build the packages rdma-cm-dkms, rdma-cm-tools and rdma-cm-siw-dkms
                 into O/deb
  graft          graft our sources into the kernel tree KSRC
  docs           build the manual with Sphinx into O/docs
  demo           carry NFS over RDMA on rxe and on siw, in a guest
  demo D=proxy   connect to a device that has no connection manager, in three
  demo D=handoff convert a TCP connection to iWARP, between two guests
  demo D=sdp     unmodified curl and nginx over RDMA, between two guests
  demo D=keepalive
                 rping and an NVMe-oF host learn of a pulled cable
  test           run the tests, less the long runs, and lint
  test T=NAME    run only these groups or tests
  test-long      the few runs that "make test" leaves out
  test-matrix    run the basic groups, or T, on each kernel and architecture
  fuzz           fuzz each parser; T=NAME for only these
  test-graft     graft into a kernel tree, build it and test it in guests
  test-boot      test the packages in guests that boot from their own disks;
                 T=NAME for only these scenarios
  test-debug     run the groups, or T, on a kernel with KASAN, lockdep and more
  coverage       the lines that ran under test-debug
  soak           30 minutes of storage and SDP traffic under faults
  lint           checkpatch, sparse, W=1, shellcheck, flake8, mypy, Sphinx, SPDX lines,
                 and that the generated netlink files match the YAML
  netlink        regenerate the netlink policy and uapi header from the YAML
  shell          a prompt in a guest with the modules and soft devices
  bench          measure our modules against the distribution's
  guest-modules  fetch the guests' kernel and build the modules for it
  selftests      build the tests' programs into O/selftests, and install them
                 for the kernel's run_kselftest.sh into O/kselftest
  unit-tests     build the unit tests into O/unit
  fuzzers        build the fuzzers into O/fuzz
  package-tests  the host's half of the group "package", in O/package
  newer-librdmacm
                 fetch the librdmacm that the group "service" needs
  clean          remove what was built; downloads stay in ~/.cache/rdma-cm

Variables:
  O=DIR          all output; default: build
  ARCH=arm64     on x86-64: build for arm64 into O/arm64, and boot arm64 guests
  KDIR=DIR       for modules, the kernel's headers; default: the running kernel's
  KROOT=DIR      for modules, holds that kernel's boot/ and lib/modules/; default: /
  KSRC=DIR       for modules, that kernel's source: also build siw, with handoff;
                 for graft, the tree to change
  PREFIX=DIR     for install, where the tools go; default: /usr/local
  SYSLIBDIR=DIR  for install, holds systemd/ and udev/; default: PREFIX/lib
  DESTDIR=DIR    for install, a folder that stands for /
  KERNEL=SERIES  the guests' kernel: 6.12 (default), 6.1, 7.2 or 7.3; with -rt,
                 as in 6.12-rt, its flavour with PREEMPT_RT
  MODULES=STACK  the guests' modules: ours (default), stock, or mixed (our ib_cm
                 and iw_cm under the stock rdma_cm)
  FABRIC=KIND    for shell: soft (rxe and siw; default) or ib (simulated InfiniBand)
  ROWS=NAMES     for test-matrix, only these rows, named as in its table
  CHECKS=NAMES   for lint, only these checks, named as in its output
  FUZZ_TIME=N    for fuzz, the seconds for each parser; default: 600
  FUZZ_SEED=N    for fuzz, a fixed seed, and no inputs from earlier runs

On Debian, each target but modules installs the packages that it lacks.
Elsewhere modules, tools and install work, and name what is missing.
endef

help:
	@:$(info $(help))

guest-modules:
	@$(install-packages) build qemu
	+@$(top)/tools/build/guest-modules '$(KERNEL)' '$(out)/guest-$(KERNEL)' $(MODULES)

selftests: tools
	@$(install-packages) build test
	+@$(target-make) $(jobs) -C $(top)/tools/examples OUTPUT='$(out)/selftests'
	@ln -sf ../tools/rdmacm ../tools/rdmapmd ../tools/libsdp-preload.so '$(out)/selftests'
	+@$(top)/tools/build/install-kselftest '$(out)/selftests' '$(out)/kselftest' $(jobs)

unit-tests:
	@$(install-packages) build tools
	@kernel=$$($(top)/tools/build/fetch-kernel '$(KERNEL)') && mkdir -p '$(out)/unit' && \
		$(MAKE) $(jobs) -C $(selftests)/unit OUTPUT='$(out)/unit' \
			KDIR="$$(realpath "$$kernel/headers")"

fuzzers:
	@$(install-packages) build tools fuzz
	@kernel=$$($(top)/tools/build/fetch-kernel '$(KERNEL)') && mkdir -p '$(out)/fuzz' && \
		$(MAKE) $(jobs) -C $(selftests)/fuzz OUTPUT='$(out)/fuzz' \
			KDIR="$$(realpath "$$kernel/headers")"

newer-librdmacm:
	@library=$$($(top)/tools/build/fetch-librdmacm) && mkdir -p '$(out)' && \
		ln -sfn "$$library" '$(out)/newer-librdmacm'

package-tests:
	@$(install-packages) build tools deb package
	@$(top)/tools/testing/package/on-host '$(KERNEL)' '$(out)/package' $(PREBUILT:%='%')

test:
	@$(install-packages) build
	+@$(top)/tools/testing/run-groups $(T)

test-long:
	@$(install-packages) build
	+@$(top)/tools/testing/run-groups --long

test-matrix:
	@$(install-packages) build
	+@T='$(T)' $(top)/tools/testing/test-matrix $(ROWS)

test-graft:
	@$(top)/tools/testing/test-graft

test-boot:
	@$(install-packages) build tools deb package qemu boot
	@$(top)/tools/testing/test-boot '$(out)/boot' $(T)

# guest-modules is needed because a peer with the stock modules runs Debian's kernel.
test-debug: guest-modules
	@$(install-packages) debug
	+@SLOWDOWN='$(or $(SLOWDOWN),6)' KERNEL=graft-debug $(top)/tools/testing/run-groups $(T)

coverage:
	@$(top)/tools/testing/coverage '$(out)/results'

soak:
	@$(install-packages) build
	+@$(top)/tools/testing/run-groups soak

fuzz: fuzzers
	@$(selftests)/fuzz/run '$(out)/fuzz' '$(FUZZ_TIME)' '$(FUZZ_SEED)' $(T)

lint:
	@$(install-packages) build lint docs netlink
	+@$(top)/tools/build/lint '$(KERNEL)' '$(out)/lint' '$(out)/guest-$(KERNEL)' $(CHECKS)

netlink:
	@$(install-packages) build netlink
	@$(top)/tools/build/netlink-gen

demo: guest-modules $(if $(D),selftests)
	@echo '  BOOT    Linux $(KERNEL) in QEMU'
	@$(run-guest) $$(sed -n 's/^# guest://p' $(demo)) $(demo)

shell: guest-modules selftests
	@echo '  BOOT    Linux $(KERNEL) in QEMU'
	@$(run-guest) --interactive --env TERM="$${TERM:-dumb}" -- \
		$(top)/tools/guest/shell '$(FABRIC)'

bench: guest-modules selftests
	@$(top)/tools/bench/run

# O may name a folder that holds other things: remove only what we put there.
clean:
	@rm -rf $(foreach dir,kbuild generated modules matrix mixed-headers \
		$(foreach series,6.1 6.12 7.2 7.3,guest-$(series) guest-$(series)-rt) \
		$(addprefix guest-graft-,modular builtin debug) \
		selftests kselftest unit fuzz lint results deb docs package boot,'$(out)/$(dir)')
	@rm -f $(foreach tool,rdmacm rdmapmd libsdp-preload.so,'$(out)/tools/$(tool)')
	@[ ! -d '$(out)/tools' ] || rmdir --ignore-fail-on-non-empty '$(out)/tools'
	@[ ! -d '$(out)' ] || rmdir --ignore-fail-on-non-empty '$(out)'
