#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whatever keeps one of our modules from loading, the host gets all four stock ones.
#
# This installs the modules that "make package-tests" has compiled into its small Debian.
#
# needs: rdma_rxe.ko rdmacm
# long guest: --modules stock --memory 2048 --timeout 900

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/machine.sh"

TREE=/usr/lib/modules/$(uname -r)
readonly TREE OURS=$TREE/updates/rdma-cm CONFIG=$MACHINE/etc/modprobe.d/test.conf
readonly STOCK_SIW=$TREE/kernel/drivers/infiniband/sw/siw/siw.ko
CASE_TIMEOUT=200

install_modules()
{
	DESTDIR=$MACHINE "$SELFTESTS/../../../install/boot-files" install 2>/dev/null
	install -D -m644 -t "$OURS" "$MACHINE$COMPILED"/dkms/modules/*.ko
	mkdir -p "${CONFIG%/*}"
	cp "$BUILT/rdmacm" "$MACHINE/usr/bin"
	inside depmod
}

# expect_stack ours|stock [MODULE]...
expect_stack()
{
	local module stack=$1

	shift
	[ $# != 0 ] || set -- "${CM_MODULES[@]}"
	for module; do
		expect_eq "the loaded $module" "$(MODULE_DIR=$OURS module_origin "$module")" "$stack"
	done
}

# expect_fault TEXT
expect_fault()
{
	local status=0

	inside rdmacm status >"$CASE_DIR/said" || status=$?
	cat "$CASE_DIR/said"
	expect_eq "the exit status" "$status" 2
	grep -qF "$1" "$CASE_DIR/said"
	refute inside rdmacm -j status >"$CASE_DIR/json"
	python3 -I -S -c 'import json, sys
sys.exit(not any(sys.argv[1] in p["sentence"] for p in json.load(sys.stdin)["problems"]))' \
		"$1" <"$CASE_DIR/json"
}

# set_aside MODULE
# Take our module's file away for the rest of the case.
set_aside()
{
	mv "$OURS/$1.ko" "$CASE_DIR"
	defer mv "$CASE_DIR/$1.ko" "$OURS"
}

configure()
{
	printf '%s\n' "$@" >"$CONFIG"
	defer rm "$CONFIG"
}

loads_ours()
{
	unload_modules
	inside modprobe ib_cm channels=N
	expect_stack ours
	expect_eq channels "$(</sys/module/ib_cm/parameters/channels)" N
	inside rdmacm status
}

# damaged MODULE
damaged()
{
	unload_modules
	set_aside "$1"
	head -c 4096 "$CASE_DIR/$1.ko" >"$OURS/$1.ko"
	inside modprobe rpcrdma
	expect_stack stock
	expect_fault "loaded instead of ours: our $1 did not load"
	dmesg | grep "rdma-cm: The stock .*our $1 did not load"
}

missing()
{
	unload_modules
	defer inside depmod
	set_aside iw_cm
	# While its index names a missing file, modprobe ignores all that a consumer depends on.
	inside modprobe rdma_ucm
	expect_stack stock
	expect_fault "our iw_cm did not load"
	unload_modules
	inside depmod
	inside modprobe rpcrdma
	expect_stack stock
	expect_fault "only 3 of our 4 modules are installed"
}

all_at_once()
{
	local module pids=()

	unload_modules
	set_aside rdma_ucm
	for module in rdma_ucm rdma_cm iw_cm ib_cm; do
		inside modprobe "$module" &
		pids+=($!)
	done
	for module in "${pids[@]}"; do
		wait "$module"
	done
	expect_stack stock
}

# without_ucm LINE
without_ucm()
{
	unload_modules
	configure "$1" "options ib_cm channels=N"
	inside modprobe rpcrdma
	expect_stack ours ib_cm iw_cm rdma_cm
	refute test -d /sys/module/rdma_ucm
	expect_eq channels "$(</sys/module/ib_cm/parameters/channels)" N
	inside rdmacm status
}

completes_stock()
{
	unload_modules
	insmod "$TREE/kernel/drivers/infiniband/core/ib_cm.ko"
	inside modprobe rpcrdma
	expect_stack stock
	inside rdmacm status
}

the_word()
{
	unload_modules
	echo "quiet rdmacm.stock ro" >"$CASE_DIR/cmdline"
	defer_mount --bind "$CASE_DIR/cmdline" "$MACHINE/proc/cmdline"
	inside modprobe rpcrdma
	expect_stack stock
	expect_fault "command line has rdmacm.stock"
}

not_built()
{
	local module

	loads_ours
	unload_modules
	defer inside depmod
	for module in "${CM_MODULES[@]}"; do
		set_aside "$module"
	done
	inside depmod
	inside modprobe rpcrdma
	expect_stack stock ib_cm iw_cm rdma_cm
	refute test -d /sys/module/rdma_ucm
	expect_fault "not built for this kernel"
	dmesg | grep "rdma-cm: Our modules are not built"
}

siw_follows()
{
	unload_modules
	install -D "$MODULE_DIR/../extra/siw.ko" "$STOCK_SIW"
	cp "$MODULE_DIR/siw.ko" "$OURS"
	inside depmod
	inside modprobe siw
	grep -q siw_handoff /proc/kallsyms

	unload_modules
	set_aside rdma_cm
	inside modprobe siw
	expect_stack stock
	test -d /sys/module/siw
	refute grep -q siw_handoff /proc/kallsyms
	unload siw
}

# siw needs it on some kernels, and the small Debian lacks it.
modprobe -q libcrc32c || true
use_machine_modules
begin_test
install_modules
for module in "${CM_MODULES[@]}"; do
	run_case "a damaged $module" damaged "$module"
done
run_case "a missing module, before and after depmod" missing
run_case "four requests at once" all_at_once
run_case "rdmacm.stock" the_word
run_case "once ours load again status succeeds; parameters are passed on" loads_ours
run_case "a blacklisted rdma_ucm stays out" without_ucm "blacklist rdma_ucm"
run_case "so does one with another install command" without_ucm "install rdma_ucm /bin/false"
run_case "a loaded stock module gets the rest of its stack" completes_stock
run_case "a kernel that we are not built for" not_built
run_case "the kernel's siw replaces ours" siw_follows
end_test
