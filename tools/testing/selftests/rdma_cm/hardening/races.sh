#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Threads race every command of /dev/infiniband/rdma_cm; see command_races.c.
#
# needs: siw.ko rdma_rxe.ko
# guest: --threads multi --timeout 300

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

CASE_TIMEOUT=250

begin_test
[ "$MODULES" != ours ] || trace_failures
for driver in rxe siw; do
	topo_suites $driver
	run_suite command_races
	topo_clear
done
end_test
