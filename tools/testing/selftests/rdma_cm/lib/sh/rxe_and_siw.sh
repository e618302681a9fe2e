# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running each case on rxe and on siw at once, which halves a slow test's time.
#
# needs: rdma_rxe.ko siw.ko

# topo_single, with rxe in guest 0 and siw in guest 1.
topo_both()
{
	local drivers=(rxe siw)

	is_pair || fail "this test needs two guests"
	topo_single "${drivers[GUEST]}"
}

# on_rxe COMMAND...
on_rxe()
{
	[ "$DRIVER" != rxe ] || "$@"
}
