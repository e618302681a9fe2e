#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A link, an address or a namespace goes away under ids in every state; see network_removal.c.
#
# also selected by: hardening_losses
# guest: --timeout 200

# shellcheck source-path=SCRIPTDIR/..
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
