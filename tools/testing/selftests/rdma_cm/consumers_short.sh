#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short set on both devices, for the stacks that the other tests leave out.
#
# guest: --modules mixed --timeout 200
# guest: --kernel 6.1 --timeout 200

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"
. "$SELFTESTS/lib/nfs.sh"
. "$SELFTESTS/lib/programs.sh"

rejects()
{
	spawn cm_endpoint server reject "$1" 7400 "$CASE_DIR"
	cm_endpoint client reject "$1" 7400 "$CASE_DIR"
	wait $!
}

# short_set DRIVER
short_set()
{
	topo_single "$1"
	port=$((port + 1))
	run_case "$1: rping over IPv4" run_rping "$ADDR4"
	port=$((port + 1))
	run_case "$1: ucmatose over IPv6" run_ucmatose "$ADDR6"
	# iWARP has no datagrams.
	[ "$1" = siw ] || run_case "$1: udaddy over IPv4" run_udaddy "$ADDR4"
	run_case "$1: a rejection, with its private data" rejects "$ADDR4"
	nfs_serve
	run_case "$1: NFS v4.2 over IPv4" nfs_case 4.2 "$ADDR4"
	topo_clear
}

begin_test
short_set rxe
short_set siw
end_test
