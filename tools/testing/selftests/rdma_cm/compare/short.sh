#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short set for the mixed stack and for the older kernel. Each case runs on rxe
# in guest 0 and on siw in guest 1.
#
# guest: --pair --modules mixed --timeout 150
# guest: --pair --kernel 6.1 --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/rxe_and_siw.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/programs.sh"

rejects()
{
	spawn cm_endpoint server reject "$1" 7400 "$CASE_DIR"
	cm_endpoint client reject "$1" 7400 "$CASE_DIR"
	wait $!
}

begin_test
topo_both
run_case "rping over IPv4" run_rping "$ADDR4"
port=$((port + 1))
run_case "ucmatose over IPv6" run_ucmatose "$ADDR6"
run_case "udaddy over IPv4, on rxe only" on_rxe run_udaddy "$ADDR4"
run_case "a rejection, with its private data" rejects "$ADDR4"
nfs_serve
run_case "NFS v4.2 over IPv4" nfs_case 4.2 "$ADDR4"
end_test
