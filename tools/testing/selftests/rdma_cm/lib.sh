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
# It is the test GROUP_name of "make test T=...", and belongs to the group GROUP. There
# is no list to edit. These lines in a script's header say how it is run:
#
#	# guest: OPTION...		one run, with those options of tools/guest/run
#	# long guest: OPTION...		the same, for "make test-long"
#	# also selected by: WORD...	other groups or names in T that select it
#	# needs: THING...		what kselftest skips it without; see lib/run-kselftest
#
# Any command that fails, in a pipeline too, fails its case or, outside a case,
# ends the test. Bash exempts "! command" from that: write "refute command".
#
# Sourcing this file starts nothing, so scripts that are not tests may use it. It brings in
# these files of lib/sh/; a test sources any others that it wants.
#
#	tap.sh        TAP output
#	process.sh    spawn, defer, wait_for, assertions
#	cases.sh      begin_test, run_case, run_tap, end_test
#	health.sh     whose modules are loaded, leaked ids, the kernel log
#	topology.sh   devices and addresses
#	wire.sh       capturing and dropping packets
#	pair.sh       two or three guests
#
# needs: rdma_ucm.ko ip ss rdma ping nft rping

set -eEu -o pipefail
shopt -s inherit_errexit
export LC_ALL=C

SELFTESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
export SELFTESTS
# The tests' programs are beside this file once installed, and else in the build's folder.
BUILT=${RDMA_CM_PROGRAMS:-${RDMA_CM_BUILD:-$SELFTESTS/../../../../build}/selftests}
[ ! -x "$SELFTESTS/cm_endpoint" ] || BUILT=$SELFTESTS
PATH=$BUILT:$PATH
export PYTHONPATH=$SELFTESTS/lib/py${PYTHONPATH:+:$PYTHONPATH} PYTHONDONTWRITEBYTECODE=1

# shellcheck source-path=SCRIPTDIR
{
	. "$SELFTESTS/lib/sh/tap.sh"
	. "$SELFTESTS/lib/sh/process.sh"
	. "$SELFTESTS/lib/sh/pair.sh"
	. "$SELFTESTS/lib/sh/health.sh"
	. "$SELFTESTS/lib/sh/cases.sh"
	. "$SELFTESTS/lib/sh/topology.sh"
	. "$SELFTESTS/lib/sh/wire.sh"
}
