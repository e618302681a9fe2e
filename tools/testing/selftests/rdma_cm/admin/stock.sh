#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdmacm on a host that has ours installed, but still runs the distribution's modules.
#
# needs: stock-modules

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

with_stock_modules()
{
	local module command

	unload_modules
	defer load_modules
	defer unload_modules
	expect_eq "the errors with nothing loaded" "$(rdmacm status 2>&1 >"$CASE_DIR/status")" ""
	has_all "$(<"$CASE_DIR/status")" "rdma_cm loaded none installed ours" "modprobe rdma_ucm"
	modprobe ib_uverbs
	for module in ib_cm iw_cm rdma_cm rdma_ucm; do
		insmod "/lib/modules/$(uname -r)/kernel/drivers/infiniband/core/$module".ko*
	done
	for command in show why "ping 192.0.2.2 1" monitor stats "stats prometheus" timeout; do
		# shellcheck disable=SC2086 # some are several words
		refuses 2 "the loaded rdma_cm is the distribution's" rdmacm $command
	done
	has_all "$(rdmacm status)" "rdma_cm loaded stock installed ours" "take over at the next boot"
	refute rdmacm check
	json_is "j['faults'] == 1 and 'the distribution' in j['checks'][0]['sentence']" \
		rdmacm -j check
}

# The loader's other cases are in package/fallback.sh.
after_a_fallback()
{
	local loader=$SELFTESTS/../../../install/load-modules ucm

	[ -e "$loader" ] || loader=/usr/libexec/rdma-cm/load-modules
	ucm=$(modinfo -n rdma_ucm)
	unload_modules
	defer "$loader" rdma_ucm
	defer unload_modules
	echo damaged >"$CASE_DIR/damaged"
	defer_mount --bind "$CASE_DIR/damaged" "$ucm"
	"$loader" rdma_ucm
	MODULES=stock load_modules
	refute rdmacm status >"$CASE_DIR/status"
	has_all "$(<"$CASE_DIR/status")" "fault fallback" "our rdma_ucm did not load"

	run_deferred 0
	load_modules
	rdmacm status
}

begin_test
run_case "with the distribution's modules it says so" with_stock_modules
run_case "if one of ours cannot load, all four stock ones do" after_a_fallback
end_test
