# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The library of the shell tests. A test is a file named GROUP/name.sh:
#
#	#!/bin/bash
#	# guest: --memory 2048 --timeout 200
#	. "$(dirname "$0")/../lib.sh"
#
#	pings()
#	{
#		spawn rping -s -a "$1" -p 7000 -C 3
#		wait_listener 7000
#		rping -c -a "$1" -p 7000 -C 3 -V
#		wait $!
#	}
#
#	begin_test
#	topo_single rxe
#	run_case "rping over IPv4" pings "$ADDR4"
#	run_tap "faults" some_program -d "$RDMA_DEV"
#	end_test
#
# Each "guest:" line is one run, with those options of tools/guest/run.
# Any command that fails, in a pipeline too, fails its case or, outside a case,
# ends the test. Bash exempts "! command" from that: write "refute command".
#
# Sourcing this file starts nothing, so scripts that are not tests may use it.
#
#	lib/sh/process.sh    spawn, defer, wait_for, assertions
#	lib/sh/cases.sh      begin_test, run_case, run_tap, end_test
#	lib/sh/health.sh     whose modules are loaded, leaked ids, the kernel log
#	lib/sh/topology.sh   devices and addresses
#	lib/sh/wire.sh       capturing and losing packets
#	lib/sh/pair.sh       two guests

set -eEu -o pipefail
shopt -s inherit_errexit
export LC_ALL=C

SELFTESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
export SELFTESTS
BUILT=${RDMA_CM_BUILD:-$SELFTESTS/../../../../build}/selftests
PATH=$BUILT:$PATH

# shellcheck source-path=SCRIPTDIR
{
	. "$SELFTESTS/lib/sh/process.sh"
	. "$SELFTESTS/lib/sh/pair.sh"
	. "$SELFTESTS/lib/sh/health.sh"
	. "$SELFTESTS/lib/sh/cases.sh"
	. "$SELFTESTS/lib/sh/topology.sh"
	. "$SELFTESTS/lib/sh/wire.sh"
}
