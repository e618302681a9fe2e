#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A link, an address or a namespace is removed under ids in every state. The cases are in
# network_removal.c.
#
# needs: siw.ko rdma_rxe.ko
# also selected by: hardening_losses
# guest: --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/suites.sh"

begin_test
load_hcasim
for driver in rxe siw; do
	topo_suites $driver
	run_suite network_removal
	topo_clear
done
end_test
